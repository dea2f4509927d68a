"""The part of the form that overrides what was detected about one file."""

from dataclasses import replace

import streamlit as st

from evalcore.errors import InputError, ServerError
from evalcore.options import DATE_ORDERS, MATRIX, OPTIONS
from evalcore.reading.formats.files import is_workbook
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.reading.formats.workbook import sheet_names
from evalcore.ui.forms.option_labels import labelled
from evalcore.util.cache import cached
from evalcore.util.messages import _, message, message_in, worded
from evalcore.workspace import isolated
from evalcore.workspace.draft import Draft

_ENCODINGS = {
    "utf-8": message("Unicode"),
    "utf-16": message("Unicode"),
    "cp1252": message("Western European"),
    "cp950": message("Traditional Chinese, Big5"),
    "gb18030": message("Simplified Chinese"),
    "cp932": message("Japanese, Shift JIS"),
    "cp949": message("Korean"),
    "cp1251": message("Cyrillic"),
}
_ENCODING_LABELS = {
    name: message("{encoding} ({script})", encoding=name, script=script) for name, script in _ENCODINGS.items()
}
_DATE_ORDERS = {"day-first": message("day-first"), "month-first": message("month-first")}
_SIDES = {"rows": message_in("matrix", "rows"), "columns": message_in("matrix", "columns")}
_DECIMAL_MARKS = {".": message("Point: 1,234.5"), ",": message("Comma: 1.234,5")}


@cached
def _sheets(source: Source) -> list[str]:
    try:
        return isolated.run(sheet_names, source)
    except ServerError:  # the next try may work, so nothing is kept
        raise
    except InputError:
        return []


def file_options(draft: Draft, number: int) -> FileOptions:
    source, key = draft.sources[number], f"{draft.name}.file{number}"
    saved = draft.saved[number].options if number < len(draft.saved) else FileOptions()
    for name, value in vars(saved).items():
        st.session_state.setdefault(f"{key}.{name}", value)
    is_asked = draft.asks(*vars(saved))
    with (
        st.expander(_("Sheet, encoding, header, number format and matrix"), expanded=is_asked, key=f"{key}.more"),
        st.grid(2),
    ):
        encoding = sheet = None
        if is_workbook(source):
            if sheets := _sheets(source):
                sheet = st.selectbox(
                    worded(OPTIONS["sheet"].label),
                    sheets,
                    None,
                    placeholder=_("Choose one") if draft.asks("sheet") else _("Detected"),
                    key=f"{key}.sheet",
                )
        else:
            options = list(dict.fromkeys([*_ENCODINGS, *filter(None, [saved.encoding])]))
            encoding = st.selectbox(
                worded(OPTIONS["encoding"].label),
                options,
                None,
                placeholder=_("Detected"),
                accept_new_options=True,
                format_func=labelled(_ENCODING_LABELS),
                key=f"{key}.encoding",
            )
        header = st.number_input(
            worded(OPTIONS["header"].label), 0, 1_000, None, placeholder=_("Detected"), key=f"{key}.header"
        )
        decimal = st.selectbox(
            worded(OPTIONS["decimal"].label),
            list(_DECIMAL_MARKS),
            None,
            format_func=labelled(_DECIMAL_MARKS),
            placeholder=_("Detected"),
            key=f"{key}.decimal",
        )
        dates = st.selectbox(
            worded(OPTIONS["dates"].label),
            DATE_ORDERS,
            None,
            format_func=labelled(_DATE_ORDERS),
            placeholder=_("Detected"),
            key=f"{key}.dates",
        )
        matrix = st.selectbox(
            worded(OPTIONS["matrix"].label),
            MATRIX,
            None,
            format_func=labelled(_SIDES),
            placeholder=_("Detected"),
            key=f"{key}.matrix",
        )
    return replace(saved, encoding=encoding, sheet=sheet, header=header, decimal=decimal, dates=dates, matrix=matrix)
