"""Layouts compete. Each gives the same rows other names, and earns the points of the best reading under those names."""

from contextlib import suppress

import pyarrow as pa

from evalcore.data.roles import Roles
from evalcore.errors import InputError
from evalcore.reading.formats.layout import Layout, Lines, possible_layouts
from evalcore.reading.guessing.fit import Level
from evalcore.reading.guessing.proposals import Hints
from evalcore.reading.guessing.weighing import readings_of
from evalcore.reading.joining import Aligned
from evalcore.tables.column import Column, Spelling
from evalcore.tables.numbers import decimal_mark
from evalcore.tables.table import Table
from evalcore.tables.vocabulary import meaning

_FITS = 4.0
_NAMED_ROLE = 1.5  # for each role that a header names, which is all that a file without a truth or a model can show
_LONGEST_NAME = 200  # characters; a longer cell is prose
# These bound the work.
_MOST_READ, _ROWS_READ, _COLUMNS_READ = 4, 200, 60


def best_layout(rows: Lines, header: int | None) -> Layout:
    """`header` is the header's line or 0 for none, if the user has said so."""
    layouts = sorted(possible_layouts(rows, header), key=_first_points, reverse=True)[:_MOST_READ]
    if len(layouts) == 1:
        return layouts[0]
    body = rows[max(layout.start for layout in layouts) :][:_ROWS_READ]
    return max(layouts, key=lambda layout: _first_points(layout) + _reading_points(layout, body))


def _first_points(layout: Layout) -> float:
    meanings = [meaning(name) for name in layout.headers if len(name) < _LONGEST_NAME]
    return layout.points + _NAMED_ROLE * len({one.role for one in meanings if one.role and len(one.rest) <= 1})


def _reading_points(layout: Layout, body: Lines) -> float:
    """What the names are worth, if under them a truth and a model fit each other."""
    rows = [row[:_COLUMNS_READ] for row in body if len(row) == len(layout.headers)]
    spelling = Spelling(decimal_mark(cell for row in rows for cell in row) or ".")
    columns = tuple(
        Column(f"{header} ({place})", header[:_LONGEST_NAME], pa.chunked_array([cells], pa.string()), spelling)
        for place, (header, cells) in enumerate(zip(layout.headers, zip(*rows, strict=True), strict=False))
    )
    with suppress(InputError):
        readings = readings_of([Aligned(Table("", columns))], Roles(), Hints()) if columns else []
        return max([0, *(_FITS + one.candidate.points for one in readings if one.proposal.fit.level is Level.FITS)])
    return 0
