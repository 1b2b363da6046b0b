"""The explorer, for `panel serve explorer/app.py --address 127.0.0.1`."""

from unweave_explorer.server import page

page().servable(title="Unweave")
