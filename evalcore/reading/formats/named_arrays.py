"""Arrays that were saved side by side, and need not be equally long."""

from collections import Counter
from collections.abc import Mapping, Sized
from dataclasses import replace

import pyarrow as pa

from evalcore.errors import InputError, Notice
from evalcore.reading.experiment.splits import part_in_name
from evalcore.reading.formats.cells import Cells, concatenated
from evalcore.reading.formats.frames import from_frame
from evalcore.tables.table import TUNING_SPLIT
from evalcore.tables.vocabulary import PART_OF_WORD, meaning, words
from evalcore.util.messages import message
from evalcore.util.wording import listed


def from_arrays(arrays: Mapping[str, Sized]) -> Cells:
    """y_train and y_test become one column. An array of another length, such as the classes' names, is named."""
    by_part: dict[str, dict[str, Sized]] = {}
    for name, values in arrays.items():
        if part := part_in_name(name):
            by_part.setdefault(part, {})["_".join(w for w in words(name) if w not in PART_OF_WORD) or "y"] = values
    if len(by_part) < 2 or not all(_has_truth_and_output(named) for named in by_part.values()):
        return _equally_long(arrays)
    cells = stacked({part: _equally_long(named) for part, named in by_part.items()}, TUNING_SPLIT)
    return replace(cells, notices=[*cells.notices, *_unused([name for name in arrays if not part_in_name(name)])])


def _has_truth_and_output(arrays: Mapping[str, Sized]) -> bool:
    return sum(meaning(name).role not in (None, "id") for name in arrays) > 1


def _equally_long(arrays: Mapping[str, Sized]) -> Cells:
    """Those as long as the model's output."""
    outputs = [values for name, values in arrays.items() if meaning(name).role in ("prediction", "score")]
    sizes = Counter(map(len, outputs or arrays.values()))
    size = max(sizes, key=lambda size: (sizes[size], size), default=0)
    kept = {name: values for name, values in arrays.items() if len(values) == size}
    if len(kept) == 1 < len(arrays):
        raise InputError(
            message("{names} differ in length. Give each one a value for every row.", names=listed(arrays))
        )
    return replace(from_frame(kept), notices=_unused([name for name in arrays if name not in kept]))


def _unused(names: list[str]) -> list[Notice]:
    return (
        [Notice(message("Left out {names}, whose length is not that of the rows.", names=listed(names)))]
        if names
        else []
    )


def stacked(parts: Mapping[str, Cells], header: str) -> Cells:
    """The parts' rows, with a column that names each row's part. A column is blank where a part lacks it."""
    headers = list(dict.fromkeys(header for cells in parts.values() for header in cells.headers))
    by_header = [dict(zip(cells.headers, cells.columns, strict=True)) for cells in parts.values()]
    sizes = [len(cells.columns[0]) for cells in parts.values()]
    columns = []
    for name in headers:
        kind = next(part[name].type for part in by_header if name in part)
        pieces = [
            part.get(name, pa.chunked_array([pa.nulls(n, kind)])) for part, n in zip(by_header, sizes, strict=True)
        ]
        columns.append(concatenated(pieces))
    names = pa.chunked_array([pa.repeat(name, size) for name, size in zip(parts, sizes, strict=True)])
    notices = [notice for cells in parts.values() for notice in cells.notices]
    return Cells([*headers, header], [*columns, names], notices, ".", is_typed=True)
