"""The part of the form that overrides what was detected about one file."""

from dataclasses import replace

import streamlit as st

from evalcore.errors import InputError, ServerError
from evalcore.options import DATE_ORDERS, MATRIX, OPTIONS
from evalcore.reading.formats.files import is_workbook
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.reading.formats.workbook import sheet_names
from evalcore.util.cache import cached
from evalcore.workspace import isolated
from evalcore.workspace.draft import Draft

_ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western European",
    "cp950": "Traditional Chinese, Big5",
    "gb18030": "Simplified Chinese",
    "cp932": "Japanese, Shift JIS",
    "cp949": "Korean",
    "cp1251": "Cyrillic",
}
_DECIMAL_MARKS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}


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
        st.expander("Sheet, encoding, header, number format and matrix", expanded=is_asked, key=f"{key}.more"),
        st.grid(2),
    ):
        encoding = sheet = None
        if is_workbook(source):
            if sheets := _sheets(source):
                sheet = st.selectbox(
                    OPTIONS["sheet"].label,
                    sheets,
                    None,
                    placeholder="Choose one" if draft.asks("sheet") else "Detected",
                    key=f"{key}.sheet",
                )
        else:
            options = list(dict.fromkeys([*_ENCODINGS, *filter(None, [saved.encoding])]))
            encoding = st.selectbox(
                OPTIONS["encoding"].label,
                options,
                None,
                placeholder="Detected",
                accept_new_options=True,
                format_func=lambda name: f"{name} ({_ENCODINGS[name]})" if name in _ENCODINGS else name,
                key=f"{key}.encoding",
            )
        header = st.number_input(OPTIONS["header"].label, 0, 1_000, None, placeholder="Detected", key=f"{key}.header")
        decimal = st.selectbox(
            OPTIONS["decimal"].label,
            list(_DECIMAL_MARKS),
            None,
            format_func=_DECIMAL_MARKS.__getitem__,
            placeholder="Detected",
            key=f"{key}.decimal",
        )
        dates = st.selectbox(OPTIONS["dates"].label, DATE_ORDERS, None, placeholder="Detected", key=f"{key}.dates")
        matrix = st.selectbox(OPTIONS["matrix"].label, MATRIX, None, placeholder="Detected", key=f"{key}.matrix")
    return replace(saved, encoding=encoding, sheet=sheet, header=header, decimal=decimal, dates=dates, matrix=matrix)
