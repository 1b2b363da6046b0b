"""The subcommands of `unweave`. Each has a `main` that takes the parsed options."""
