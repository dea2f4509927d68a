"""Any metric for each value of a column."""

import streamlit as st

from evalcore.analysis.groups.splitting import bin_choices, usual_bins
from evalcore.analysis.model import Analysis
from evalcore.present.sections.groups import groups_section
from evalcore.present.tasks import presenter_of
from evalcore.tables.texts import spoken_as
from evalcore.ui.components import text
from evalcore.ui.forms.filters import columns_besides_ids
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding
from evalcore.util.messages import _, message, message_in, worded

TAB = message("By group")
_BIN_NAMES = {
    "values": message_in("bins", "Each value"),
    "ranges": message_in("bins", "Ranges"),
    "day": message_in("bins", "Day"),
    "week": message_in("bins", "Week"),
    "month": message_in("bins", "Month"),
    "quarter": message_in("bins", "Quarter"),
    "year": message_in("bins", "Year"),
    "length": message_in("bins", "Length"),
    "negation": message_in("bins", "Negation"),
    "question": message_in("bins", "Question mark"),
    "digits": message_in("bins", "Digits"),
    "link": message_in("bins", "Link"),
    "hashtag": message_in("bins", "Hashtag"),
}
# The page starts on a column with few enough values to take in at a glance.
_FEW_VALUES = 12
_MOST_COLUMNS_TRIED = 50


def show(analysis: Analysis) -> None:
    if not analysis.other_columns:
        text.callout(_("There is no other column to group by, such as a region, a device or a date."))
        return
    with st.container(horizontal=True):
        column = _column(analysis)
        analysis = analysis.changed(by=column, bins=_bins(analysis, column))
        labels = {key: worded(metric.label) for key, metric in analysis.catalogue.items()}
        tied = binding.to_choice("groups.metric", presenter_of(analysis).group_metric(), labels)
        key = st.selectbox(_("Metric"), list(labels), format_func=labels.__getitem__, width=260, **tied)
    with st.spinner(_("Working…")):
        draw(groups_section(analysis, column, [key]))


def _column(analysis: Analysis) -> str:
    columns = list(dict.fromkeys([*columns_besides_ids(analysis), *analysis.other_columns]))  # ids come last
    table = analysis.dataset.table
    few_valued = (
        name for name in columns[:_MOST_COLUMNS_TRIED] if 1 < len(table[name].sample.levels.values) <= _FEW_VALUES
    )
    start = analysis.view.by if analysis.view.by in columns else next(few_valued, columns[0])
    tied = binding.to_view("by", start, lambda name: {"by": name, "bins": None})
    return st.selectbox(_("Group by"), columns, width=260, **tied)


def _bins(analysis: Analysis, name: str) -> str:
    column = analysis.dataset.table[name]
    own = (f"~{kept.value}" for kept in analysis.own_slices if (kept.column, kept.operator) == (name, "~"))
    choices, chosen = [*bin_choices(analysis.rows, column), *own], analysis.view.bins_of(name)
    start = chosen if chosen in choices else usual_bins(analysis.rows, column)
    if len(choices) == 1 or not analysis.shows_rows:
        return start
    return st.selectbox(
        worded(message_in("bins", "Period")) if column.kind == "date" else worded(message_in("bins", "Show")),
        choices,
        format_func=_bins_name,
        width=260,
        **binding.to_view("bins", start, lambda bins: {"by": name, "bins": bins}),
    )


def _bins_name(bins: str) -> str:
    return _("Has {trait}", trait=spoken_as(bins[1:])) if bins.startswith("~") else worded(_BIN_NAMES[bins])
