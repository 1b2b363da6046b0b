"""One module for each part of the page. Views read a `Session` and call its methods."""
