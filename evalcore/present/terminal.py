"""Results as text for a terminal."""

import re
import textwrap
import unicodedata

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.confusion import confusion, most_confused
from evalcore.analysis.evaluation import Evaluation
from evalcore.present import tables
from evalcore.present.cards import card, guess_name, interval_text, leading_keys, other_keys
from evalcore.present.findings import slice_detail, slices_headline, slices_method
from evalcore.present.summary import opening, scope
from evalcore.present.threshold_text import choice_details, choice_headline
from evalcore.wording import amount, exact, shortened, told_apart

_WIDTH = 100
_MOST_CLASSES = 30
_MOST_MATRIX = 12


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "\ufffd", text.replace("\r\n", "\n"))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _table(rows: tables.Rows, *, right: bool = False) -> str:
    rows = [[shortened(" ".join(cell.split()), 70) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, place: int) -> str:
        gap = " " * (widths[place] - _width(cell))
        return gap + cell if right and place else cell + gap

    return "\n".join("  ".join(padded(cell, place) for place, cell in enumerate(row)).rstrip() for row in rows)


def _paragraphs(*texts: str) -> str:
    return "\n".join(textwrap.fill(text, _WIDTH) for text in texts)


def _blocks(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def _metrics(evaluation: Evaluation) -> str:
    rows = [["Metric", "Value", "95% interval", guess_name(evaluation)]]
    for key in (*leading_keys(evaluation), *other_keys(evaluation)):
        shown, metric, estimate = card(evaluation, key), evaluation.catalogue[key], evaluation.metric(key)
        span = estimate.reason or interval_text(metric, estimate) or shown.baseline.lower()
        rows.append([shown.label, shown.value, span, metric.text(evaluation.baseline(key))])
    return _table(rows)


def _confusion(evaluation: Evaluation) -> str:
    size = len(evaluation.rows.classes)
    if evaluation.task in ("regression", "multilabel"):
        return _table(tables.label_counts(evaluation, list(range(size))[:_MOST_CLASSES]), right=True) if size else ""
    if size > _MOST_MATRIX:
        return _table(tables.confusion_ranking(evaluation, 10))
    found = confusion(evaluation.summary, most_confused([evaluation.summary], size))
    labels = told_apart(found.labels, 14)
    body = [[label, *map(amount, row)] for label, row in zip(labels, found.counts.tolist(), strict=True)]
    return _table([["True ↓  Predicted →", *labels], *body], right=True)


def evaluation_text(evaluation: Evaluation) -> str:
    said, size = opening(evaluation), len(evaluation.rows.classes)
    per_class = ""
    if evaluation.task in ("multiclass", "multilabel"):
        per_class = _table(tables.class_table(evaluation, list(range(size))[:_MOST_CLASSES]))
        per_class += f"\n… and {size - _MOST_CLASSES:,} more in --json" if size > _MOST_CLASSES else ""
    groups = (
        ""
        if evaluation.view.by is None
        else _table(tables.group_table(evaluation, evaluation.view.by, leading_keys(evaluation)[:4]))
    )
    return _blocks(
        _paragraphs(said.answer, *said.warnings),
        _paragraphs(scope(evaluation), *map(str, evaluation.notices)),
        _metrics(evaluation),
        _confusion(evaluation),
        per_class,
        groups,
    )


def threshold_text(evaluation: Evaluation) -> str:
    choice = evaluation.choice()
    applied = evaluation.changed(thresholds=(("", "", choice.threshold),))
    return _blocks(
        _paragraphs(choice_headline(choice), *choice_details(evaluation)),
        _confusion(applied),
        f"To use it: --threshold={exact(choice.neat(choice.threshold))}",
    )


def slices_text(evaluation: Evaluation) -> str:
    slices = evaluation.weak_slices()
    found = [
        f"{place}. {one.description}\n" + textwrap.indent(_paragraphs(slice_detail(one, evaluation.rows)), "   ")
        for place, one in enumerate(slices.found, start=1)
    ]
    return _blocks(_paragraphs(slices_headline(slices)), *found, _paragraphs(*slices_method(slices)))


def comparison_text(comparison: Comparison) -> str:
    pairs = [
        _blocks(
            _table(tables.difference_table(comparison, name, list(comparison.catalogue))),
            tables.changes_sentence(comparison, name),
        )
        for name in comparison.challengers
    ]
    return _blocks(
        _paragraphs(*(verdict.sentence for verdict in comparison.verdicts), tables.shared_rows_sentence(comparison)),
        _table(tables.model_table(comparison, tables.compared_keys(comparison)[:4])),
        *pairs,
    )
