"""Columns whose cells are pictures or vectors, and so are never searched, grouped or printed as they are."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.column import Column, Levels, Spelling
from evalcore.util.arrays import Ints
from evalcore.util.cache import cached_property

DATA_URI = "data:image/"
FEWEST_DIMENSIONS = 8


class OpaqueColumn(Column):
    @property
    def holds_vectors(self) -> bool:
        return bool(pa.types.is_nested(self.cells.type))

    @cached_property
    def texts(self) -> pa.ChunkedArray:
        if not self.holds_vectors:
            return self._placeholders("(picture)")
        inside = pc.binary_join(self.cells.cast(pa.list_(pa.string())), ", ")
        return pc.binary_join_element_wise("[", inside, "]", "").cast(pa.large_string())

    def _placeholders(self, text: str) -> pa.ChunkedArray:
        return pc.if_else(self.cells.is_valid(), pa.scalar(text, pa.large_string()), None)

    @cached_property
    def levels(self) -> Levels:
        placeholders = self._placeholders("(vector)" if self.holds_vectors else "(picture)")
        return Column("", "", placeholders, self.spelling).levels

    def text(self, row: int) -> str:
        return "".join(self.pick(np.array([row])).levels.texts)

    def typed(self, indices: Ints) -> pa.ChunkedArray:
        return self.pick(indices).texts

    kind = "text"
    looks_numeric = has_hours = is_whole = False


def new_column(name: str, header: str, cells: pa.ChunkedArray, spelling: Spelling) -> Column:
    if _is_opaque(cells):
        return OpaqueColumn(name, header, cells, spelling)
    return Column(name, header, cells, spelling)


def _is_opaque(cells: pa.ChunkedArray) -> bool:
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if kind in (pa.string(), pa.large_string()):
        first_text: str = next(filter(None, cells[:20].to_pylist()), "")
        return first_text.startswith(DATA_URI)
    return bool(pa.types.is_nested(kind) or pa.types.is_large_binary(kind))
