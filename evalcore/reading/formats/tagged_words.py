"""A tagger's output as a row for each word, from CoNLL text or from lists in cells."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError, Notice
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.source import check_unpacked
from evalcore.reading.formats.text import Text
from evalcore.reading.labels.label_sets import split_cell
from evalcore.tables.column import Column, Spelling
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.tags import are_tags, is_tag
from evalcore.tables.vocabulary import meaning
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, quoted

SENTENCE = "sentence"
_LINES_TRIED, _CELLS_TRIED = 2_000, 50
_NEARLY_ALL = 0.9  # of the lines must have their tags in the same place; the rest are titles, comments or scores
_LIST_OF_TAGS = re.compile(r"""[\[(]?\s*['"]?(?:O|[BIESU]-\w[^\s'",]*|\[CLS\])['"]?[\s,\])]""")


def _fields(line: str, separator: str | None) -> list[str]:
    """Only ASCII spaces separate, since a word may itself be a wide or unbreakable space."""
    line = line.rstrip(" \r\n")
    if separator:
        return [field.strip(" ") for field in line.split(separator)]
    return [field for field in line.replace("\t", " ").split(" ") if field]


def read_conll(text: Text, header: int | None) -> Cells | None:
    """A word and its tags on each line, and a blank line after each sentence. None for any other text.

    Nothing is quoted in such a file, so a quotation mark is a word like any other.
    """
    sample = [line for line in text.head().splitlines()[:_LINES_TRIED] if line.strip()]
    for separator in ("\t", None):
        rows = [_fields(line, separator) for line in sample]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        tagged = _tag_places([row for row in rows if len(row) == width], len(rows))
        if tagged:
            return _conll_cells(text, separator, width, tagged, header)
    return None


def _tag_places(rows: list[list[str]], lines: int) -> list[int]:
    """The columns of tags, counted from the right, since a word may be blank or hold a space."""
    places = []
    for place, cells in enumerate(zip(*rows, strict=True)):
        tags = list(filter(is_tag, cells))
        if len(tags) >= _NEARLY_ALL * lines - 1:
            places.append((place - len(rows[0]), set(tags)))
    return [place for place, _ in places] if any(are_tags(tags) for _, tags in places) else []


def _conll_cells(text: Text, separator: str | None, width: int, tagged: list[int], header: int | None) -> Cells:
    headers = [f"column {place + 1}" for place in range(width)]
    rows: list[list[str]] = []
    sentences, sentence, skipped, is_open = [], 0, [], False
    with text.open() as file:
        for number, line in enumerate(file, start=1):
            fields = _fields(line.lstrip("\ufeff"), separator)
            tags = [is_tag(fields[place]) for place in tagged] if len(fields) >= -tagged[0] else [False]
            has_tag = any(tags) if len(fields) == width else all(tags)
            if not line.strip():
                is_open = False
            elif len(fields) == width and not rows and (header == number or (header is None and not has_tag)):
                headers = fields
            elif has_tag:
                sentence, is_open = sentence + (not is_open), True
                extra = len(fields) - width
                rows.append(
                    [" ".join(fields[: extra + 1]), *fields[extra + 1 :]] if extra >= 0 else [""] * -extra + fields
                )
                sentences.append(sentence)
            elif len(fields) > 1 and any(map(is_tag, fields[1:])) and not line.startswith("#"):
                raise InputError(
                    counted(
                        "Line {line} lacks a tag. Give every word {count} cell.",
                        "Line {line} lacks a tag. Give every word {count} cells.",
                        width,
                        line=amount(number),
                    )
                )
            else:
                skipped.append(line.strip())
    columns = [
        pa.chunked_array([pa.array(cells, pa.string()).dictionary_encode()]) for cells in zip(*rows, strict=True)
    ]
    notices = []
    if skipped:
        remark = counted("Skipped {count} line without tags.", "Skipped {count} lines without tags.", len(skipped))
        notices.append(Notice(remark, message("One reads {line}.", line=quoted(skipped[0]))))
    if sentence > 1 and SENTENCE not in headers:
        headers, columns = [*headers, SENTENCE], [*columns, pa.chunked_array([sentences])]
    return Cells(headers, columns, notices, ".", is_typed=True, options=("encoding", "header"))


def word_by_word(columns: list[Column], notices: list[Notice]) -> list[Column]:
    """If cells hold a list of tags for a sentence: a row for each word. Other lists of that length come along."""
    tagged = [column for column in columns if _holds_tag_lists(column)] or _paired_sequences(columns)
    if not tagged:
        return columns
    lists = {column: _lists(column) for column in tagged}
    lengths = np.array([pc.list_value_length(cells).fill_null(0).to_numpy() for cells in lists.values()])
    sizes = lengths.max(axis=0)
    check_unpacked(8 * int(sizes.sum()) * len(columns))
    if uneven := int((lengths != sizes).any(axis=0).sum()):
        text = counted(
            "In {count} sentence the lists of tags differ in length, and were matched from the start.",
            "In {count} sentences the lists of tags differ in length, and were matched from the start.",
            uneven,
        )
        notices.append(Notice(text, is_warning=True))
    if empty := int((sizes == 0).sum()):
        notices.append(
            Notice(
                counted(
                    "Skipped {count} sentence without any tag.", "Skipped {count} sentences without any tag.", empty
                )
            )
        )
    for column in columns:
        if column not in lists and not column.is_typed_number and not isinstance(column, OpaqueColumn):
            cells = _lists(column)
            if (pc.list_value_length(cells).fill_null(0).to_numpy() == sizes).mean() >= _NEARLY_ALL:
                lists[column] = cells
    sentence = np.repeat(np.arange(len(sizes)), sizes)
    position = np.arange(len(sentence)) - np.repeat(np.cumsum(sizes) - sizes, sizes)

    def spread(column: Column) -> Column:
        if column not in lists:
            return column.take(sentence)
        offsets = lists[column].offsets.to_numpy()
        places = offsets[sentence] + position
        cells = lists[column].values.take(pa.array(places, mask=places >= offsets[sentence + 1]))
        name = "word" if column.header.casefold() == SENTENCE else column.header
        return replace(column, name=name, header=name, cells=pa.chunked_array([cells]))

    words = list(map(spread, columns))
    name = f"{SENTENCE} number" if any(column.header == SENTENCE for column in words) else SENTENCE
    return [*words, Column(name, name, pa.chunked_array([sentence + 1]), Spelling())]


def _holds_tag_lists(column: Column) -> bool:
    """Sets of labels never repeat one, and have no O."""
    if column.is_typed_number or isinstance(column, OpaqueColumn):
        return False
    if not any(_LIST_OF_TAGS.match(column.text(row)) for row in range(min(len(column), 3))):
        return False
    lists = [_split(text) for text in column.sample.levels.texts[:_CELLS_TRIED]]
    labels = {label for tags in lists for label in tags}
    has_role = meaning(column.header).role is not None
    return max(map(len, lists)) > 1 and (are_tags(labels) or (labels == {"O"} and has_role))


def _paired_sequences(columns: list[Column]) -> list[Column]:
    """A truth and answers whose lists are equally long and repeat their labels, as plain tags or a batch's rows do.

    Lists of 0 and 1 that are all equally long are a flag for each label instead.
    """
    roles = ("truth", "label", "prediction")
    named = [c for c in columns if meaning(c.header).role in roles and not c.is_typed_number and c.text(0)[:1] == "["]
    lists = [[_split(column.text(row)) for row in range(min(len(column), _CELLS_TRIED))] for column in named[:2]]
    if len(named) < 2 or list(map(len, lists[0])) != list(map(len, lists[1])):
        return []
    repeats = sum(len(set(labels)) < len(labels) for labels in lists[0])
    are_flags = len(set(map(len, lists[0]))) == 1 and len({label for labels in lists[0] for label in labels}) <= 2
    return named if 2 * repeats > len(lists[0]) and not are_flags else []


def _split(text: str) -> list[str]:
    is_list = text.startswith(("[", "(")) and text.endswith(("]", ")")) and not text.startswith("[CLS]")
    if is_list:
        return split_cell(text, "," if "," in text else None)
    words = text.split()
    return text.split(",") if len(words) == 1 else [word.rstrip(",") if is_tag(word[:-1]) else word for word in words]


def _lists(column: Column) -> pa.Array:
    levels = column.levels
    lists = pa.array([*map(_split, levels.texts), []], pa.large_list(pa.string()))
    return lists.take(levels.codes.astype(np.intp) % len(lists))  # a blank's −1 becomes the last entry
