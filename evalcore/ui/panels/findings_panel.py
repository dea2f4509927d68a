"""The findings, each with one click to its evidence or its remedy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.model import Analysis
from evalcore.present.blocks import NO_FINDING, Findings
from evalcore.present.tasks import presenter_of
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.ui.components import text, widgets
from evalcore.ui.forms.mistake_filters import SUSPECTS
from evalcore.ui.panels import by_group, rule_panel
from evalcore.ui.shell import frame, prefetch
from evalcore.ui.state import session
from evalcore.util.messages import _, message, worded
from evalcore.workspace.access import Access

_PLACES = {
    "reading": (frame.COLUMNS, message("Check the reading")),
    "mistakes": (frame.MISTAKES, message("See them")),
    "suspects": (frame.MISTAKES, message("Check the labels")),
    "slices": (frame.SLICES, message("See the slice")),
    "columns": (frame.SLICES, message("See the columns")),
    "time": (frame.SLICES, message("See it over time")),
    "threshold": (frame.THRESHOLD, message("Move the threshold")),
    "calibration": (frame.THRESHOLD, message("See the calibration")),
    "rule": (frame.THRESHOLD, message("See the rule")),
    "compare": (frame.COMPARE, message("Compare them")),
}
_SLOW_ROWS = 50_000  # from here on, the quick findings stand in while the slices are searched


@contextmanager
def drawn_last(opened: Access, analysis: Analysis) -> Iterator[Callable[[Findings], None]]:
    """Gives a way to draw the block that keeps its place, and fills that once the rest of the page is there."""
    waiting = []

    def keep_place(block: Findings) -> None:
        slot = st.empty()
        meanwhile = slot.container(gap="xsmall")
        waiting.append((block, slot, meanwhile))
        if len(analysis.rows) >= _SLOW_ROWS:
            with meanwhile:
                for finding in block.quick():
                    text.finding(finding.sentence)
                text.soft(_("Looking for weak spots…"))

    yield keep_place
    for block, slot, meanwhile in waiting:
        with meanwhile, widgets.computing(), prefetch.in_turn(analysis):
            findings = block.every()
        with slot.container(gap="xxsmall"):
            for place, finding in enumerate(findings):
                with st.container(horizontal=True, vertical_alignment="center", gap="xxsmall"):
                    with st.container(key=f"wide-finding{place}"):
                        text.finding(finding.sentence, "calm" if finding.is_calm else "fault")
                    _way_to(opened, analysis, finding, place)
            if not findings:
                text.finding(NO_FINDING, "good")


def _way_to(opened: Access, analysis: Analysis, finding: Finding, place: int) -> None:
    """A link to the evidence on this page, or a button that opens the page that has it."""
    if finding.evidence in ("matrix", "parts", "costs", "band", "people"):
        label = _("See the matrix") if finding.evidence == "matrix" else _("See the figures")
        st.markdown(f"[{label}](#{finding.evidence})", width="content")
        return
    if finding.evidence is None or finding.evidence not in _PLACES:
        return
    page, label = _PLACES[finding.evidence]
    is_owners = finding.evidence in ("reading", "rule")
    if (is_owners and not opened.is_owner) or (page == frame.MISTAKES and not analysis.shows_rows):
        return
    if st.button(
        worded(label), f"finding{place}", type="tertiary", icon=":material/arrow_forward:", icon_position="right"
    ):
        _prepare(analysis, finding)
        frame.open_page(page)


def _prepare(analysis: Analysis, finding: Finding) -> None:
    """Sets the controls of the page that holds the evidence."""
    side = "predicted" if finding.subject == NO_ANSWER else "true"
    choices: dict[str | None, dict[str, Any]] = {
        "mistakes": {
            "mistakes.show": None,
            "mistakes.true": None,
            "mistakes.predicted": None,
            f"mistakes.{side}": finding.subject and [finding.subject],
        },
        "suspects": {"mistakes.show": SUSPECTS},
        "slices": {"slices.tab": None},
        "columns": {"slices.tab": None},
        "time": {"slices.tab": by_group.TAB},
    }
    session.choose(choices.get(finding.evidence, {}))
    if finding.evidence == "time":
        session.change(by=finding.subject, bins=None)
    elif finding.evidence == "compare" and analysis.original.name != next(iter(analysis.dataset.models)):
        session.change(baseline=analysis.original.name)
    elif finding.evidence == "threshold" and finding.subject and presenter_of(analysis).threshold_controls().labels:
        session.change(label=finding.subject)
    elif finding.evidence == "calibration":
        st.session_state.calibration = st.session_state[rule_panel.KEY] = True
    elif finding.evidence == "rule":
        st.session_state[rule_panel.KEY] = True
    elif finding.evidence == "columns":
        st.session_state.set_aside, st.session_state.go_to_columns = True, True
