"""The methods. Each owns its stages, and `presets` puts them together."""
