"""Where the views are on the page, and which keys reach them."""

import math
from collections.abc import Callable
from functools import partial

from ..components.widgets import Box
from ..page import Page
from ..tracks import NOISE
from .bar import Bar
from .base import View
from .curves import Alignment, Likelihood, Quality
from .lesson import LessonCard
from .method import MethodControls
from .notices import Notices
from .opening import Cover
from .player import Listening
from .scene import SceneControls
from .tabs import Tabs


class Layout:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.bar, self.lesson = Bar(page), LessonCard(page)
        self.controls = [SceneControls(page), MethodControls(page)]
        self.curves = [kind(page) for kind in (Likelihood, Alignment, Quality)]
        self.player, self.tabs, self.cover = Listening(page), Tabs(page), Cover(page)
        self.notices = Notices(
            page, self.controls, lambda: [self.lesson, self.player, *self.tabs.open]
        )
        self._sidebar = Box(*(view.form.box for view in self.controls), css_classes=["sidebar"])
        self._side = Box(self.lesson.form.box, self._sidebar, css_classes=["side"])
        self._plots = Box(*(curve.box for curve in self.curves), css_classes=["card", "plots"])
        stack = Box(self._plots, self.cover.form.box, css_classes=["stack"])
        main = Box(stack, self.player.box, self.tabs.box, css_classes=["main", "fill"])
        body = Box(self._side, main, css_classes=["body", "fill"])
        page.root.add(self.bar.form.box, self.notices.form.box, body)
        page.root.append(page.browser)
        views: list[View] = [self.bar, self.lesson, *self.controls, *self.curves, self.player]
        page.parts += [self, *views, self.cover, self.tabs, self.notices]

    def refresh(self) -> None:
        self._sidebar.mark("toggled", self.page.toggled)
        self._side.mark("teaching", bool(self.page.work.course))
        self._plots.mark("covered", self.cover.at_start)

    def tick(self, report: bool) -> None:
        pass

    def press(self, key: str) -> None:
        page, work, listen = self.page, self.page.work, self.player.listen_to
        deeds: dict[str, Callable[[], object]] = {
            **{"r": partial(self.bar.go, math.inf), "s": partial(self.bar.go, 1)},
            **{"p": work.pause, "x": work.stop, "undo": work.undo, "redo": work.redo},
            **{"0": partial(listen, None), "n": partial(listen, NOISE), "b": self.bar.fold},
            **{str(n + 1): partial(listen, n) for n in range(9)},
            "escape": partial(setattr, page, "enlarged", ""),
        }
        deeds.get(key, lambda: None)()
