"""The part of the form that says what the labels mean."""

from dataclasses import replace

import streamlit as st

from evalcore.data.numbers import MISSING_NUMBERS
from evalcore.data.roles import Roles
from evalcore.data.table import Table
from evalcore.options import OPTIONS
from evalcore.ui.components import text

_MOST_MAPPED = 30
_SAME = "(itself)"


def label_rules(roles: Roles, tables: list[Table], classes: list[str], key: str, is_asked: bool) -> Roles:
    if not classes or not roles.truth:
        return roles
    answers = [
        tables[model.file][name]
        for model in roles.models
        for name in model.prediction[:1]
        if len(model.prediction) == 1
    ]
    predicted = sorted({label for column in answers for label in column.sample.levels.texts})
    scored = [name for model in roles.models if len(model.scores) > 1 for name in model.scores]
    words = sorted({*predicted, *tables[0][roles.truth[0]].sample.levels.texts})
    doubtful = [word for word in words if word.casefold() in MISSING_NUMBERS]
    with st.expander("What the labels mean", expanded=is_asked or bool(roles.label_map or roles.missing or roles.keep)):
        label_map = dict(roles.label_map)
        for heading, names in (("Each predicted label means", predicted), ("Each score column is for", scored)):
            if 0 < len(names) <= _MOST_MAPPED:
                text.soft(heading)
                label_map |= {name: _mapped(name, label_map.get(name), classes, key) for name in names}
        options = sorted({*doubtful, *roles.missing, *roles.keep})
        missing = st.multiselect(
            OPTIONS["missing"].label,
            options,
            roles.missing,
            accept_new_options=True,
            select_all=False,
            placeholder="The usual rule",
            key=f"{key}.missing",
        )
        keep = st.multiselect(
            OPTIONS["keep"].label,
            options,
            roles.keep,
            accept_new_options=True,
            select_all=False,
            placeholder="The usual rule",
            key=f"{key}.keep",
        )
        match_case = st.checkbox(OPTIONS["match_case"].label, roles.match_case, key=f"{key}.case")
    pairs = tuple((old, new) for old, new in label_map.items() if new != _SAME)
    return replace(roles, label_map=pairs, missing=tuple(missing), keep=tuple(keep), match_case=match_case)


def _mapped(name: str, known: str | None, classes: list[str], key: str) -> str:
    options = [_SAME, *classes]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.plain(name)
        start = options.index(known) if known in options else 0
        return st.selectbox(OPTIONS["map"].label, options, start, label_visibility="collapsed", key=f"{key}.map.{name}")
