"""Which column names or holds each row's picture, and which holds its embedding."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.data.roles import NONE
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice
from evalcore.media.album import EXTENSIONS, Album
from evalcore.media.embedding import Embedding
from evalcore.media.pictures import Pictures
from evalcore.reading.guessing.proposals import columns_named
from evalcore.tables.column import Column
from evalcore.tables.opaque import FEWEST_DIMENSIONS, OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.tables.table import CLUSTER, MEASURES, Table, folded
from evalcore.tables.vocabulary import EMBEDDING_HEADERS
from evalcore.util.arrays import Array
from evalcore.util.messages import message
from evalcore.util.wording import counted, listed, quoted

# These bound the work of matching names to pictures.
_MOST_TRIED = 60  # columns
_DEEPEST_PATH = 8  # parts, counted from the end
_LONGEST_PATH = 1_000  # characters, counted from the end


def with_media(dataset: Dataset, album: Album | None, *, asks: bool) -> Dataset:
    """Adds the pictures and the embedding, and the columns that are computed from them on demand."""
    roles, table = dataset.roles, dataset.table
    free = [column for column in table if column.name not in dataset.used]
    derived: dict[str, Callable[[], Column]] = {}
    notices = []
    picture = None if roles.picture is None and not asks else _picture_column(table, free, roles.picture, album)
    if picture is not None:
        pictures = _pictures(picture, album)
        derived |= {name: partial(pictures.measure, name) for name in MEASURES}
        lacking = np.flatnonzero(pictures.numbers < 0)
        if len(lacking):
            example = message("One is {name}.", name=quoted(picture.text(int(lacking[0])))) if album else ""
            notices.append(
                Notice(
                    counted(
                        "No picture was found for {count} row.", "No picture was found for {count} rows.", len(lacking)
                    ),
                    example,
                )
            )
        dataset = replace(dataset, pictures=pictures, roles=replace(dataset.roles, picture=picture.name))
    embedding_name = _guess_embedding(free) if roles.embedding is None and asks else roles.embedding
    if embedding_name is not None and embedding_name != NONE:
        columns = columns_named(table, [embedding_name])
        _vectors([column.sample for column in columns])  # raises if they hold no vectors
        embedding = Embedding(partial(_vectors, columns))
        derived[CLUSTER] = embedding.column
        used = dataset.used | {column.name for column in columns}
        dataset = replace(
            dataset, embedding=embedding, used=used, roles=replace(dataset.roles, embedding=embedding_name)
        )
    if not derived:
        return dataset
    derived = {name: compute for name, compute in derived.items() if name not in table.names}
    table = replace(table, derived={**table.derived, **derived})
    models = {n: replace(rows, table=table, notices=(*rows.notices, *notices)) for n, rows in dataset.models.items()}
    return replace(dataset, table=table, models=models)


def _picture_column(table: Table, free: list[Column], name: str | None, album: Album | None) -> Column | None:
    if name == NONE:
        return None
    embedded = [column for column in free if isinstance(column, OpaqueColumn) and not column.holds_vectors]
    if name is not None and (album is not None or table[name] in embedded):
        return table[name]
    if album is None:
        return embedded[0] if embedded else None
    if not album.names:
        raise InputError(
            message(
                "There is no picture among those files. Pictures end in {extensions}.",
                extensions=listed(EXTENSIONS, 8, "or"),
            ),
            images=(),
        )
    # Any column of small numbers would match 1.png and 2.png, so only an id may.
    tried = [
        c
        for c in free[:_MOST_TRIED]
        if c.kind == "text" or (c.is_whole and (profile(c).role == "id" or profile(c).is_id))
    ]
    index = _NameIndex(album.names)
    matches = [len(set(index.match(column.sample.levels.texts)) - {-1}) for column in tried]
    if not any(matches):
        raise InputError(
            message(
                "No column names these pictures, such as {names}. Add a column with each row's file name.",
                names=listed(album.names[:2]),
            ),
            images=(),
        )
    return tried[int(np.argmax(matches))]


def _pictures(column: Column, album: Album | None) -> Pictures:
    if album is None or isinstance(column, OpaqueColumn):
        numbers = np.where(column.cells.is_valid().to_numpy(), np.arange(len(column)), -1)
        return Pictures(Album.of_column(column), numbers, f"{column.name} {len(column)}")
    return Pictures(album, np.array([*_NameIndex(album.names).match(column.levels.texts), -1])[column.levels.codes])


def _parts(path: str) -> list[str]:
    """A path's folders and its stem, whatever machine wrote it."""
    path = unquote(path.partition("?")[0]) if "://" in path else path
    *folders, name = folded(path).replace("\\", "/").split("/")
    stem = name.rpartition(".")[0] if name.endswith(EXTENSIONS) else name
    return [*folders, stem.lstrip("0") if stem.isdecimal() else stem]


class _NameIndex:
    """Finds a picture by the longest ending that its path shares with the one given."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, parts in enumerate(map(_parts, names)):
            for start in range(max(len(parts) - _DEEPEST_PATH, 0), len(parts)):
                self._by_ending[tuple(parts[start:])].append(number)

    def match(self, paths: Sequence[str]) -> list[int]:
        """Each path's picture, by its number in the album, or −1."""
        split = [_parts(path[-_LONGEST_PATH:])[-_DEEPEST_PATH:] for path in paths]
        endings = Counter(tuple(parts[start:]) for parts in split for start in range(len(parts)))
        return [self._find(path, parts, endings) for path, parts in zip(paths, split, strict=True)]

    def _find(self, path: str, parts: list[str], endings: Counter[tuple[str, ...]]) -> int:
        """`endings` counts how many of the paths that are being matched have each ending."""
        for start in range(len(parts)):
            ending = tuple(parts[start:])
            numbers = self._by_ending.get(ending)
            if not numbers:
                continue
            if 1 < len(numbers) <= len(EXTENSIONS):  # the extension tells 1.png from 1.jpg
                numbers = [number for number in numbers if self._names[number][-4:].lower() == path[-4:].lower()]
            # With dog/1.png missing, cat/1.png must not stand in for it.
            is_unambiguous = start == 0 or endings[ending] == 1
            return numbers[0] if len(numbers) == 1 and is_unambiguous else -1
        return -1


def _guess_embedding(columns: Sequence[Column]) -> str | None:
    named = [column for column in columns if EMBEDDING_HEADERS.search(column.header)]
    stems = Counter(column.name.rstrip("0123456789") for column in named if column.looks_numeric)
    guesses = [f"{stem}*" for stem, size in stems.items() if size >= FEWEST_DIMENSIONS]
    guesses += [
        c.name
        for c in named
        if (isinstance(c, OpaqueColumn) and c.holds_vectors) or re.match(r"\[[-+\d\s.]", c.text(0))
    ]
    for name in guesses:
        with suppress(InputError):
            _vectors([column.sample for column in columns_named(Table("", tuple(columns)), [name])])
            return name
    return None


def _vectors(columns: Sequence[Column]) -> Array:
    if len(columns) > 1:
        return np.column_stack([column.numbers() for column in columns])
    lists = columns[0].cells
    try:
        if not pa.types.is_nested(lists.type):
            inside = pc.utf8_trim_whitespace(
                pc.replace_substring_regex(columns[0].texts, r"^[^\[]*\[|\][^\]]*$|,", " ")
            )
            lists = pc.utf8_split_whitespace(pc.if_else(pc.equal(inside, ""), None, inside))
        sizes = pc.list_value_length(lists).drop_null().unique().to_pylist()
        values = pc.list_flatten(lists).cast(pa.float32()).to_numpy()
    except pa.ArrowInvalid:
        sizes = []
    if len(sizes) != 1 or sizes[0] < 2:
        raise InputError(
            message("{column} does not hold a list of as many numbers in each row.", column=quoted(columns[0].name)),
            embedding=(),
        )
    vectors = np.full((len(lists), sizes[0]), np.nan, np.float32)
    vectors[lists.is_valid().to_numpy()] = values.reshape(-1, sizes[0])
    return vectors
