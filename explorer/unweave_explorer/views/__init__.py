"""One module for each part of the page. Views read the `Workspace` and call its methods."""
