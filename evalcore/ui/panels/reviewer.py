"""One case at a time, large, with the keys to review it."""

import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from evalcore.analysis.errors.cases import text_columns
from evalcore.analysis.errors.mistakes import Selection
from evalcore.analysis.errors.reviews import CAUSES, Review, Reviews
from evalcore.analysis.model import Analysis
from evalcore.present.cases import Case, cases, neighbours_of
from evalcore.present.tasks import presenter_of
from evalcore.server import identity
from evalcore.stats.summary import Summary
from evalcore.ui.components import browser
from evalcore.ui.state import binding, review_outbox
from evalcore.util.arrays import Ints
from evalcore.util.messages import _, message_in, worded, worded_throughout
from evalcore.util.wording import amount, counted, sentences, shortened
from evalcore.workspace.access import Access
from evalcore.workspace.store import the_store

MOST_CASES = 2_000
_BEHIND, _AHEAD = 6, 30  # cases sent round the one that is open, so that no key waits


@dataclass
class _Sitting:
    """The list is fixed when it is opened, since reviews can change what a filter keeps."""

    key: str
    owner: object
    picked: Ints
    at: int
    name: str


def start(key: str, owner: object, selection: Selection, at: int | None, reviews: Reviews) -> None:
    """Without `at`, it opens on the first case that has no cause."""
    first = max(0, (at or 0) - MOST_CASES // 2)
    picked = selection.page(first, first + MOST_CASES)
    if at is None:
        places = selection.summary.rows.places(picked).tolist()
        at = next((n for n, place in enumerate(places) if not reviews.get(place, Review()).cause), 0)
    st.session_state.sitting = _Sitting(key, owner, picked, at - first, f"reviewer-{secrets.token_hex(4)}")


def show(
    opened: Access, analysis: Analysis, selection: Selection, key: str, reviews: Reviews, baseline: Summary | None
) -> None:
    sitting: _Sitting | None = st.session_state.get("sitting")
    if sitting is None or (sitting.key, sitting.owner) != (key, (opened.id, analysis.view)):
        return
    summary, correction = selection.summary, presenter_of(analysis.changed(positive=None)).correction_control()
    places, first = summary.rows.places(sitting.picked).tolist(), max(0, sitting.at - _BEHIND)
    window = cases(analysis, summary, sitting.picked[first : sitting.at + _AHEAD], selection.filter, baseline)
    causes = the_store().causes(identity.visitor(), opened.id) if opened.is_owner else []
    data = {
        "size": len(places),
        "at": sitting.at,
        "start": first,
        "cases": with_reviews(window, reviews),
        "detail": _detail(analysis, summary, int(sitting.picked[sitting.at])),
        "evaluation": opened.id if opened.is_owner else None,
        "problems": review_outbox.problems(opened.id),
        "refused": {str(place): one.typed for place, one in review_outbox.ledger(opened.id).refusals.items()},
        "done": sum(bool(reviews.get(place, Review()).cause) for place in places),
        "mayReview": opened.is_owner,
        "causes": [str(cause) for cause in causes],  # as they are saved, so not worded
        "labels": None if correction is None else correction.choices,
        "words": case_words() | _dialog_words(opened),
    }
    received = binding.action(_receive, sitting, opened.id)
    browser.mount_cases("reviewer", sitting.name, data=worded_throughout(data), on_message_change=received)


def case_words() -> dict[str, object]:
    """For the scripts that draw cases. They fill the places that are left open here."""
    return {
        "row": _("Row {number}", number="{number}"),
        "noPicture": _("The picture is missing, or cannot be read"),
        "cause": _("Cause"),
        "causes": [(str(cause), worded(cause)) for cause in CAUSES],  # as each is saved, and as it is shown
    }


def _dialog_words(opened: Access) -> dict[str, str]:
    def unsaved(size: int) -> str:
        return counted(
            "Not saved yet: {count} case. This browser keeps what you typed, and saves it when the server answers.",
            "Not saved yet: {count} cases. This browser keeps what you typed, and saves it when the server answers.",
            size,
            count="{count}",
        )

    if opened.is_owner:
        position = _("{number} of {total} · {done} with a cause", number="{number}", total="{total}", done="{done}")
    else:
        position = _("{number} of {total}", number="{number}", total="{total}")
    return {
        "title": _("One case at a time"),
        "position": position,
        "progress": _("Cases with a cause"),
        "back": worded(message_in("case", "Back")),
        "next": worded(message_in("case", "Next")),
        "undo": _("Undo"),
        "close": _("Close"),
        "note": _("Note"),
        "otherCause": _("Another cause"),
        "correction": _("Corrected label"),
        "refused": _("Not saved"),
        "loading": _("Loading…"),
        "oneUnsaved": worded(unsaved(1)),
        "manyUnsaved": worded(unsaved(2)),
    }


def with_reviews(shown: list[Case], reviews: Reviews) -> list[Case]:
    def as_typed(review: Review) -> dict[str, str | None]:
        return {"cause": review.cause and str(review.cause), "note": review.note, "correction": review.correction_text}

    return [case | {"review": as_typed(reviews.get(case["place"], Review()))} for case in shown]


def _detail(analysis: Analysis, summary: Summary, row: int) -> dict[str, Any]:
    dataset, place = analysis.dataset, int(summary.rows.places(np.array([row]))[0])
    said, near = neighbours_of(analysis, summary, row)
    shown = {*text_columns(analysis), *dataset.columns_of(summary.rows.name), dataset.roles.embedding}
    names = [name for name in analysis.row_columns if name not in shown][:100]
    opening = _("Row {number}.", number=amount(place + 1))
    return {
        "picture": dataset.pictures and dataset.pictures.large(place),
        "sentences": [sentences(opening, presenter_of(analysis).row_sentence(summary, row)), said],
        "neighbours": near,
        "fields": [(name, shortened(dataset.table[name].text(place), 2_000)) for name in names],
    }


def _receive(sitting: _Sitting, id: str) -> None:
    message = st.session_state.get(sitting.name, {}).get("message") or {}
    sitting.at = min(max(int(message.get("at", sitting.at)), 0), len(sitting.picked) - 1)
    if message.get("isClosed"):
        st.session_state.pop("sitting", None)
        review_outbox.report(id)
