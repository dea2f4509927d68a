"""Named columns of equal length."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields

from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.tables.column import Column
from evalcore.tables.origin import Origin
from evalcore.util.cache import cached_property
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed, quoted

INDEX = "(index)"
CLUSTER, HORIZON = message("embedding cluster"), message_in("column", "horizon")
SHARPNESS = message("picture sharpness")
# What is measured of each picture: its short name, and the words for one that has little of it and one that has much.
MEASURES = {
    message("picture brightness"): (
        message_in("picture", "brightness"),
        message("the picture is dark"),
        message("the picture is bright"),
    ),
    message("picture contrast"): (
        message_in("picture", "contrast"),
        message("the picture is low in contrast"),
        message("the picture is high in contrast"),
    ),
    SHARPNESS: (message_in("picture", "sharpness"), message("the picture is blurred"), message("the picture is sharp")),
    message("picture colourfulness"): (
        message_in("picture", "colourfulness"),
        message("the picture is grey"),
        message("the picture is colourful"),
    ),
    message("picture size"): (
        message_in("picture", "size"),
        message("the picture is small"),
        message("the picture is large"),
    ),
    message("picture shape"): (
        message_in("picture", "shape"),
        message("the picture is tall"),
        message("the picture is wide"),
    ),
}
ROLES_ATTRIBUTE = "evalcore"  # of a data frame that says which column has which role
FILE, TUNING_SPLIT = "file", "split"  # the columns that stacking adds


def folded(text: str) -> str:
    """Text without the differences that people do not mean: case, outer spaces and Unicode form."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


@dataclass(frozen=True, eq=False)
class Table:
    """`name` is the file's name, `notices` say what was done to read it, and `options` could change that.

    `derived` holds further columns, each worked out when it is first asked for. A tally knows its `roles`.
    `aliases` leads from the name that a joined file's copy of a column would have to the one that was kept.
    """

    name: str
    columns: tuple[Column, ...]
    notices: tuple[Notice, ...] = ()
    options: tuple[str, ...] = ()
    derived: Mapping[str, Callable[[], Column]] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    origin: Origin | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles the table without its cached results."""
        return Table, tuple(getattr(self, attribute.name) for attribute in fields(self))

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def get(self, name: str) -> Column | None:
        if name in self._by_name:
            return self._by_name[name]
        if name in self.aliases:
            return self._by_name.get(self.aliases[name])
        if name in self.derived:
            return self.derived[name]()
        timed = self._by_name.get(name[len("hour(") : -1]) if name.startswith("hour(") else None
        if timed is not None:
            return timed.hours if timed.has_hours else None
        wanted = folded(name)
        matches = [column for column in self.columns if wanted in (folded(column.header), folded(column.name))]
        if len(matches) > 1:
            choices = listed((column.name for column in matches), last="or")
            raise AmbiguousError(message("{name} could mean {choices}. Name one.", name=quoted(name), choices=choices))
        return matches[0] if matches else None

    def __getitem__(self, name: str) -> Column:
        if (column := self.get(name)) is None:
            raise InputError(
                message(
                    "There is no column {name}. The columns are {columns}.",
                    name=quoted(name),
                    columns=listed(self.names, 20),
                )
            )
        return column
