"""Panel's widgets in the page's style, and the few components that are the page's own.

They load nothing from other hosts, and show all text as text.
"""
