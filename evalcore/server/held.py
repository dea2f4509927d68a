"""The files that a page holds and has not saved yet. A reload makes a new session, which takes them over."""

import math
import threading
import time
from dataclasses import dataclass
from weakref import WeakValueDictionary

from streamlit import runtime

from evalcore.reading.formats.source import Source
from evalcore.workspace import memory
from evalcore.workspace.draft import Draft

_RECONNECT_SECONDS = 150  # Streamlit lets a page come back for two minutes
_IDLE_SECONDS = 30
_RELOAD_SECONDS = 30  # a sending that broke off longer ago was cancelled by its sender


@dataclass(frozen=True)
class Unfinished:
    """What a closed page left. `sources` had arrived, and `draft` is the Upload page's."""

    sources: list[Source]
    draft: Draft | None
    was_sending: bool


class Held:
    """Streamlit keeps a closed page's state until other visitors push it out, so the files are held here.

    `unsaved` are the files that the page is working on, and `resumed` names those that it took over. `sendings` has
    the time at which each file's sending ended, until the page has seen that file.
    """

    def __init__(self, session_id: str) -> None:
        self.session_id, self.owner = session_id, ""
        self.sources: dict[str, Source] = {}
        self.draft: Draft | None = None
        self.unsaved: list[Source] = []
        self.resumed: tuple[str, list[Source]] = "", []
        self.sendings: dict[str, float] = {}
        self.used = self.connected = time.monotonic()
        with _lock:
            _by_session[session_id] = self
        memory.ledger.register(self)

    @property
    def size(self) -> int:
        """The memory that could be freed: that of a draft which nobody is working on."""
        draft = self.draft
        return 0 if draft is None or time.monotonic() < self.used + _IDLE_SECONDS else draft.size

    def shrink(self, size: int) -> int:
        """The draft's files are read again if someone comes back to it."""
        freed = self.size if size > 0 else 0
        if freed:
            self.draft = None
        return freed

    @property
    def is_open(self) -> bool:
        return runtime.exists() and runtime.get_instance().is_active_session(self.session_id)

    def begin_sending(self, file_id: str) -> None:
        self.sendings[file_id] = math.inf

    def end_sending(self, file_id: str) -> None:
        if file_id in self.sendings:  # the page may have seen it, or a new one have been told of it
            self.sendings[file_id] = time.monotonic()

    def clear(self) -> None:
        self.sources, self.draft, self.unsaved, self.resumed = {}, None, [], ("", [])

    def hand_on(self) -> Unfinished | None:
        """The sources stay, in case the page has only lost its connection."""
        was_sending = any(ended > time.monotonic() - _RELOAD_SECONDS for ended in list(self.sendings.values()))
        if not self.unsaved and not was_sending:
            return None
        is_new_evaluation = self.draft is not None and self.draft.id is None
        unfinished = Unfinished(self.unsaved, self.draft if is_new_evaluation else None, was_sending)
        self.draft, self.unsaved, self.sendings = None, [], {}
        return unfinished


_lock = threading.Lock()
_by_session: WeakValueDictionary[str, Held] = WeakValueDictionary()


def of_session(session_id: str) -> Held | None:
    with _lock:
        return _by_session.get(session_id)


def _all() -> list[Held]:
    with _lock:
        return list(_by_session.values())


def left_by(owner: str) -> Unfinished | None:
    """From this person's page that was used last, among those that have closed on an upload."""
    closed = [held for held in _all() if held.owner == owner and not held.is_open]
    for held in sorted(closed, key=lambda held: held.used, reverse=True):
        if (unfinished := held.hand_on()) is not None:
            return unfinished
    return None


def forget_closed_pages() -> None:
    for held in _all():
        if held.is_open:
            held.connected = time.monotonic()
        elif time.monotonic() > held.connected + _RECONNECT_SECONDS:
            held.clear()
