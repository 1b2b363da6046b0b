"""What one visitor may take of a server."""

import sys

import pytest
from hands import Hands
from small_pages import QUICK, with_recording

from unweave import InputError
from unweave_explorer import server
from unweave_explorer.components.inbox import Inbox
from unweave_explorer.state.visitors import Visitors


def test_memory_is_taken_from_those_who_left_then_from_whoever_holds_most_who_is_told(monkeypatch):
    monkeypatch.setattr("unweave_explorer.visit.VISITORS", everyone := Visitors())
    gone, heavy, light = (Hands(QUICK) for _ in range(3))
    for hands in (gone, light, *[heavy] * 4):
        hands.run()
    gone.page.close()
    everyone.max_bytes = heavy.visit.visitor.nbytes
    light["tab"] = "Runs"
    heavy.tell(ping=True)
    assert "Your oldest run is gone" in heavy["notice"] and light["notice"] is None
    assert [run.number for run in heavy.work.history.records] == [2, 3, 4]
    assert "made room" in gone.reloaded()["notice"]


def test_the_memory_limit_covers_what_is_on_display(monkeypatch):
    monkeypatch.setattr("unweave_explorer.visit.VISITORS", everyone := Visitors(10**6))
    hands = with_recording()
    assert hands.run() is None and "more --memory" in hands["problem"]
    everyone.max_bytes = 1000
    hands["tab"] = "Runs"
    assert hands.state == "empty" and "let go of your audio" in hands["notice"]


def test_opening_a_page_changes_nothing_in_the_process():
    before = sys.getswitchinterval()
    server._warm_up()
    assert Hands(QUICK).run() and sys.getswitchinterval() == before


def test_the_size_of_an_upload_is_counted_and_not_believed():
    inbox = Inbox(1, most=10)
    inbox.add("a", True, False, b"1234")
    assert inbox.add("a", False, True, b"1234") == [("a", b"12341234")]
    with pytest.raises(InputError, match="limit for this upload"):
        inbox.add("b", True, True, b"1234")
