"""Working a page's widgets from Python, as its browser would."""

from secrets import token_hex

from driving import wait_until

from unweave_explorer.visit import Visit


class Hands:
    """A tab at a link. Given `secret` and `tab`, it is that one, loaded again."""

    def __init__(self, query="", secret=None, tab=None):
        self.visit, self.secret, self.tab = (
            Visit(query),
            secret or token_hex(16),
            tab or token_hex(16),
        )
        self.page, self.layout, self.downloads = self.visit.page, self.visit.explorer.layout, {}
        self.page.browser.download = self.downloads.__setitem__
        self.tell(
            greet={"secret": self.secret, "tab": self.tab, "original": "", "returning": bool(tab)}
        )

    @property
    def work(self):
        return self.page.work

    def tell(self, **message):
        self.page.browser._handle_msg(message)

    def reloaded(self):
        self.page.close()
        return Hands(self.page.browser.query, self.secret, self.tab)

    def settle(self):
        wait_until(lambda: not self.page.tick())
        return self.work.shown

    def widget(self, name):
        views = (*self.page.parts[1:], *self.layout.tabs.open)
        forms = (form for view in views for form in view.forms)
        return next((form.widgets[name] for form in forms if name in form), None)

    def __getitem__(self, name):
        return widget.value if (widget := self.widget(name)) is not None else None

    def __setitem__(self, name, value):
        self.page._refused = 0  # a new gesture
        self.widget(name).value = value

    def click(self, name):
        self.page._refused = 0
        self.widget(name).clicks += 1

    def send(self, name, message):
        self.widget(name)._handle_msg(message)

    def run(self):
        self.click("run")
        return self.settle()

    def begin_upload(self, name, files):
        """Returns a function that sends the files themselves."""
        widget, number = self.widget(name), token_hex(4)
        widget._handle_msg({"upload": number, "total": sum(map(len, files.values()))})

        def finish():
            for n, (file, data) in enumerate(files.items(), start=1):
                chunk = {"name": file, "first": True, "last": n == len(files), "data": data}
                widget._handle_msg({"upload": number, "chunk": chunk})

        return finish

    def upload(self, name, files):
        self.begin_upload(name, files)()
        self.settle()

    def download(self, name):
        self.downloads.clear()
        self.click(name)
        self.settle()
        return self.downloads.popitem()

    @property
    def state(self):
        return self.widget("status").html_attributes["data-state"]

    def curve(self, index):
        return [y for y in self.layout.curves[index].plot._points.data["y0"] if y == y]
