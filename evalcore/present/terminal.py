"""Sections as text for a terminal, which draws no charts."""

import re
import textwrap

from evalcore.present.blocks import (
    NO_FINDING,
    Block,
    Cards,
    Findings,
    Folded,
    Matrix,
    Section,
    Sentence,
    Targets,
    TextRows,
    TextTable,
    WeakSlice,
)
from evalcore.util.wording import NOTHING, amount, shortened, told_apart

_WIDTH = 100
_MOST_LINES = 60
_MOST_MATRIX = 12  # classes; a larger matrix is too wide, and gives way to the table beside it
_MOST_CONFUSIONS = 10


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "\ufffd", text.replace("\r\n", "\n"))


def as_text(section: Section) -> str:
    return "\n\n".join(filter(None, map(_text, section)))


def _text(block: Block) -> str:
    match block:
        case Sentence(_, "heading"):
            return ""
        case Sentence(text, _, _, legend):
            paragraphs = [line for line in text.splitlines() if not legend or line != legend]
            return "\n".join(textwrap.fill(line, _WIDTH) for line in paragraphs)
        case Cards(cards):
            lines = [
                [card.label, card.value, card.interval, card.baseline if card.value != NOTHING else card.plain]
                for card in cards
            ]
            return _table([["Metric", "Value", "95% interval", "For comparison"], *lines])
        case TextTable(_, lines):
            return _table(lines)
        case Matrix(_, _, beside, label) if beside and label is not None:
            return _table(beside.lines)
        case Matrix(confusion, _, beside) if beside and len(confusion.labels) > _MOST_MATRIX:
            return _table(beside.lines[: 1 + _MOST_CONFUSIONS])
        case Matrix(confusion):
            labels = told_apart(confusion.labels, 14)
            lines = [[label, *map(amount, row)] for label, row in zip(labels, confusion.counts.tolist(), strict=False)]
            return _table([["True ↓  Predicted →", *labels], *lines], "right")
        case Targets(judgements):
            return "\n".join(
                textwrap.fill(f"Target {judgement.status}: {judgement.sentence}", _WIDTH) for judgement in judgements
            )
        case Findings(every):
            items = (
                textwrap.fill(finding.sentence, _WIDTH, initial_indent="- ", subsequent_indent="  ")
                for finding in every()
            )
            return "\n".join(items) or NO_FINDING
        case WeakSlice(weak_slice, detail):
            lines_of_detail = "\n".join(textwrap.fill(line, _WIDTH) for line in detail.splitlines())
            return f"{weak_slice.description}\n{textwrap.indent(lines_of_detail, '   ')}"
        case Folded(_, _, blocks, False):
            return as_text(blocks())
    return ""


def _table(lines: TextRows, align: str = "left") -> str:
    from tabulate import tabulate  # slow to import, and JSON does not need it

    header, *body = (
        [shortened(" ".join(printable(cell).split()), 70) for cell in line] for line in lines[: _MOST_LINES + 1]
    )
    aligns = ["left", *[align] * (len(header) - 1)]
    left_out = len(lines) - 1 - _MOST_LINES
    more = f"\n… and {left_out:,} more in --json" if left_out > 0 else ""
    return tabulate(body, header, "simple", disable_numparse=True, colalign=aligns if body else None) + more
