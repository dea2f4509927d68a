"""Saves the reviews that were typed one case at a time. The browser keeps each until it is answered for."""

import json
from dataclasses import dataclass
from typing import Any

import streamlit as st

from evalcore.analysis.errors.reviews import Review
from evalcore.errors import InputError
from evalcore.server import identity
from evalcore.ui.components import browser
from evalcore.ui.state import binding, session
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, sentences, separated
from evalcore.workspace.access import Access, DeniedError
from evalcore.workspace.database import StorageError
from evalcore.workspace.store import the_store

_LONGEST_TEXT = 2_000


@dataclass(frozen=True)
class Refusal:
    """A corrected label that was not saved, as it was `typed`."""

    typed: str
    sentence: str


@dataclass
class Ledger:
    """What became of one evaluation's edits in this tab. `refusals` are by the row's place."""

    answered: list[str]
    refusals: dict[int, Refusal]
    storage_problem: str = ""


def ledger(id: str) -> Ledger:
    stored: Ledger = st.session_state.setdefault(f"review_ledger.{id}", Ledger([], {}))
    return stored


def mount(opened: Access) -> None:
    key = f"outbox-{opened.id}".replace("__", "_-")
    data = {"evaluation": opened.id, "answered": ledger(opened.id).answered}
    browser.mount("outbox", key, data=data, on_message_change=binding.action(_receive, key, opened.id))


def _receive(key: str, id: str) -> None:
    """Each message repeats every edit that has not been answered for."""
    received = st.session_state.get(key, {}).get("message") or {}
    edits = received.get("edits", ())
    outcomes = ledger(id)
    outcomes.answered = [edit["id"] for edit in edits if edit["id"] in outcomes.answered]
    saved = set()
    try:
        opened = the_store().open(identity.visitor(), id)
        for edit in edits:
            if edit["id"] not in outcomes.answered:
                _save(opened, int(edit["place"]), edit["changes"], outcomes)
                outcomes.answered.append(edit["id"])
                saved.add(edit["place"])
        outcomes.storage_problem = ""
    except StorageError as error:  # the browser sends the rest again
        outcomes.storage_problem = error.question.evidence
    except DeniedError:
        return
    if "sitting" not in st.session_state:
        all_is_well = counted(
            "The reviews that you typed for {count} row are now saved.",
            "The reviews that you typed for {count} rows are now saved.",
            len(saved),
        )
        report(id, all_is_well if saved else "")


def _save(opened: Access, place: int, typed: dict[str, Any], outcomes: Ledger) -> None:
    if not 0 <= place < len(opened.dataset.table):
        return
    changes = {name: typed[name] and str(typed[name])[:_LONGEST_TEXT] for name in vars(Review()) if name in typed}
    if "correction" in changes:
        outcomes.refusals.pop(place, None)
    if label := changes.get("correction"):
        try:
            rows = opened.analysis(session.view_of(opened)).original
            changes["correction"] = json.dumps(rows.read_correction(label))
        except InputError as error:
            refused = message("The corrected label of row {number} was not saved.", number=amount(place + 1))
            outcomes.refusals[place] = Refusal(label, sentences(refused, error.question.evidence))
            del changes["correction"]
    the_store().review(identity.visitor(), opened.id, [place], changes)


def problems(id: str) -> list[str]:
    outcomes = ledger(id)
    return [*filter(None, [outcomes.storage_problem]), *(refusal.sentence for refusal in outcomes.refusals.values())]


def report(id: str, otherwise: str = "") -> None:
    """Says on the page what was not saved, now that no dialog does."""
    if unsaved := problems(id):
        session.flash(separated("\n", unsaved))
        ledger(id).refusals.clear()
    elif otherwise:
        session.flash(otherwise, "info")
