"""The part of the form that says what the labels mean."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from evalcore.data.roles import NONE, Roles
from evalcore.errors import InputError
from evalcore.options import OPTIONS, UNANSWERED
from evalcore.reading.labels.extraction import BY_CLASS, wordings
from evalcore.tables.column import Column
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.tables.table import Table
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.ui.components import text
from evalcore.ui.forms.option_labels import labelled
from evalcore.util.messages import _, message, message_in, worded

_MOST_MAPPED = 30  # each takes a line of the form
_MOST_WORDINGS = 5_000
_PATTERN = "by pattern"
_EXTRACTIONS = {
    NONE: message_in("extraction", "No"),
    BY_CLASS: message("The one class that it names"),
    _PATTERN: message("The first group of a pattern"),
}
_UNANSWERED = {"wrong": message("Count as wrong"), "skip": message("Are left out")}
_SAME = message("(itself)")


def label_rules(
    roles: Roles, tables: list[Table], classes: list[str], key: str, is_asked: bool, suggested: Sequence[str]
) -> Roles:
    """`suggested` are the pairs, such as “pass=1”, that a question asks to have confirmed."""
    if not classes or not roles.truth:
        return roles
    answers = [tables[model.file][model.prediction[0]] for model in roles.models if len(model.prediction) == 1]
    predicted = sorted({label for column in answers for label in column.sample.levels.texts})
    scored = [name for model in roles.models if len(model.scores) > 1 for name in model.scores]
    # One rule holds for a name wherever it stands, so each is asked about once.
    scored = [name for name in dict.fromkeys(scored) if name not in predicted]
    words = sorted({*predicted, *tables[0][roles.truth[0]].sample.levels.texts})
    doubtful = [word for word in words if word.casefold() in MISSING_NUMBERS]
    with st.expander(
        _("What the labels mean"), expanded=is_asked or bool(roles.label_map or roles.missing or roles.keep)
    ):
        if answers:
            roles = _answer_rules(roles, answers, classes, key)
        if roles.extract not in (None, NONE):  # the rule makes the labels, so the raw answers need no meaning
            predicted = []
        label_map = dict(roles.label_map)
        if suggested:
            label_map |= {name: label for name in predicted for label in classes if f"{name}={label}" in suggested}
        for heading, names in ((_("Each predicted label means"), predicted), (_("Each score column is for"), scored)):
            if 0 < len(names) <= _MOST_MAPPED:
                text.soft(heading)
                label_map |= {name: _mapped(name, label_map.get(name), classes, key) for name in names}
        options = sorted({*doubtful, *roles.missing, *roles.keep})
        missing = _words("missing", options, roles.missing, key)
        keep = _words("keep", options, roles.keep, key)
        match_case = st.checkbox(worded(OPTIONS["match_case"].label), roles.match_case, key=f"{key}.case")
    pairs = tuple((old, new) for old, new in label_map.items() if new != _SAME)
    return replace(roles, label_map=pairs, missing=missing, keep=keep, match_case=match_case)


def _words(option: str, offered: list[str], current: tuple[str, ...], key: str) -> tuple[str, ...]:
    chosen = st.multiselect(
        worded(OPTIONS[option].label),
        offered,
        current,
        accept_new_options=True,
        select_all=False,
        placeholder=_("The usual rule"),
        key=f"{key}.{option}",
    )
    return tuple(chosen)


def _answer_rules(roles: Roles, answers: list[Column], classes: list[str], key: str) -> Roles:
    st.session_state.setdefault(f"{key}.unanswered", roles.unanswered)
    unanswered = st.selectbox(
        worded(OPTIONS["unanswered"].label),
        UNANSWERED,
        None,
        format_func=labelled(_UNANSWERED),
        placeholder=worded(_UNANSWERED["wrong"]),
        key=f"{key}.unanswered",
    )
    start = roles.extract if roles.extract in (None, *_EXTRACTIONS) else _PATTERN
    st.session_state.setdefault(f"{key}.extract", start)
    rule = st.selectbox(
        worded(OPTIONS["extract"].label),
        list(_EXTRACTIONS),
        None,
        format_func=labelled(_EXTRACTIONS),
        placeholder=worded(_EXTRACTIONS[NONE]),
        key=f"{key}.extract",
    )
    if rule == _PATTERN:
        pattern = roles.extract if start == _PATTERN else ""
        heading = worded(message_in("regular expression", "Pattern"))
        rule = st.text_input(heading, pattern, placeholder=_("Answer: (\\w+)"), key=f"{key}.pattern") or None
    if rule is not None and rule != NONE:
        try:
            corrections = _corrected_wordings(answers[0], rule, classes, dict(roles.label_map), key)
            roles = replace(roles, label_map=tuple(corrections.items()))
        except InputError as error:
            text.problem(error)
    return replace(roles, unanswered=unanswered, extract=rule)


def _corrected_wordings(
    answers: Column, rule: str, classes: list[str], label_map: dict[str, str], key: str
) -> dict[str, str]:
    """The `label_map`, with each wording whose label the user has changed."""
    texts, labels, sizes = zip(*wordings(answers, rule, classes, _MOST_WORDINGS), strict=True)
    shown = [label_map.get(wording, label) for wording, label in zip(texts, labels, strict=True)]
    options = list(dict.fromkeys([*classes, NO_ANSWER, *shown]))
    text.soft(_("To correct a line, click what it becomes."))
    edited = st.data_editor(
        pd.DataFrame({"Answer": texts, "Becomes": shown, "Rows": sizes}),
        hide_index=True,
        disabled=["Answer", "Rows"],
        column_config={
            "Answer": worded(message_in("model's wording", "Answer")),
            "Becomes": st.column_config.SelectboxColumn(
                _("Becomes"), options=options, format_func=labelled([NO_ANSWER]), required=True
            ),
            "Rows": worded(message_in("how many", "Rows")),
        },
        key=f"{key}.wordings.{answers.name}.{rule}",
        alt=_("What each wording becomes"),
    )
    changed = {wording: new for wording, old, new in zip(texts, labels, edited["Becomes"], strict=True) if new != old}
    return {wording: label for wording, label in label_map.items() if wording not in texts} | changed


def _mapped(name: str, current: str | None, classes: list[str], key: str) -> str:
    options = [_SAME, *classes]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.plain(name)
        start = options.index(current) if current in options else 0
        return st.selectbox(
            worded(OPTIONS["map"].label),
            options,
            start,
            labelled([_SAME]),
            label_visibility="collapsed",
            key=f"{key}.map.{name}.{start}",
        )
