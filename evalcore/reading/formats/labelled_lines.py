"""A log in which each value follows its name, as in “Truth: cat”, with one record on a line or in a block of lines."""

import re
from collections import Counter

import pyarrow as pa

from evalcore.errors import Notice
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.source import check_width
from evalcore.reading.formats.text import Text
from evalcore.tables.vocabulary import CORRECT_WORDS, meaning, words
from evalcore.util.messages import message
from evalcore.util.wording import counted, quoted

# A name stands after a separator, or begins with a word that only a name would.
_FIELD = re.compile(
    r"(?:^|[,;|\t>(] *+|(?<! )  ++|(?<! ) - |(?<! ) (?=(?i:true|actual|real|gold|pred|expected)))"
    r"(?!\w+ (?i:true|actual|real|gold|pred|expected))([^\W\d][\w -]{0,29}?) ?[:=：](?!//) *+"
)
_AFTER_A_VALUE = re.compile(r" (?:[|✓✗✔❌✅]|-+>?$|\([\d.]+%?\)$)|(?<=\d)\)$")
_FIRST_LINES, _LINES_TRIED = 40, 500
_FEWEST_RECORDS = 5


def read_labelled_lines(text: Text) -> Cells | None:
    """None unless the same names come again and again, and among them a model's output."""
    lines = [line.strip() for line in text.head().splitlines()[:_LINES_TRIED]]
    if sum(bool(_FIELD.search(line)) for line in lines[:_FIRST_LINES]) < 2 or _is_header(lines[0]):
        return None
    uses = Counter(name for line in lines for name in dict.fromkeys(_FIELD.findall(line)))
    least = max(_FEWEST_RECORDS, max(uses.values(), default=0) / 2)
    names = [name for name, count in uses.items() if count >= least]
    roles = {"truth" if CORRECT_WORDS & set(words(name)) else meaning(name).role for name in names}
    if len(roles - {None, "id"}) < 2:
        return None
    check_width(len(names))
    records: list[dict[str, str]] = [{}]
    skipped: list[str] = []
    headings = []
    with text.open() as file:
        for line in (line.strip().lstrip("\ufeff") for line in file):
            fields = [match for match in _FIELD.finditer(line) if match[1] in names]
            if not fields and re.search(r"\w", line):
                skipped.append(line)
            if any(field[1] in records[-1] for field in fields):
                records.append({})
            if fields and not records[-1]:
                headings.append(skipped[-1].strip("=-#*: ") if skipped else "")
            for field in fields:
                following = _FIELD.search(line, field.end()) if len(fields) > 1 else None
                value = line[field.end() : following.start() if following else None]
                records[-1][field[1]] = _AFTER_A_VALUE.split(value)[0] if meaning(field[1]).role else value
    cells = {name: [record.get(name) for record in records] for name in names}
    if 1 < len(set(headings)) <= len(records) / _FEWEST_RECORDS:  # they may name models, or parts of a split
        cells["model" if "model" in words(headings[-1]) else "section"] = list(headings)
    columns = [pa.chunked_array([pa.array(values, pa.string())]) for values in cells.values()]
    notices = []
    if skipped:
        news = counted("Skipped {count} other line.", "Skipped {count} other lines.", len(skipped))
        notices.append(Notice(news, message("One reads {line}.", line=quoted(skipped[0]))))
    return Cells(list(cells), columns, notices, None, is_typed=True, options=("encoding",))


def _is_header(line: str) -> bool:
    """Below the header of a table, such names are only a part of some cell's text."""
    return not _FIELD.search(line) and sum(bool(meaning(cell).role) for cell in re.split(r"[,;|\t]", line[:5000])) > 1
