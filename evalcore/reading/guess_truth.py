"""Which column holds the right answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.reading.class_columns import ClassNames, Pattern, sample_matrix
from evalcore.reading.label_sets import holds_flags
from evalcore.reading.labels import canonical, rough_classes, usual_positive
from evalcore.reading.target import is_fraction
from evalcore.reading.vocabulary import meaning
from evalcore.table import Column
from evalcore.wording import listed, quoted

ASK = "Choose the column with the right answers (--truth)."


@dataclass(frozen=True)
class TruthGuess:
    """The likeliest columns, and the question to ask unless they are certain."""

    columns: Sequence[Column]
    doubt: str | None = None


def guess_truth(columns: Sequence[Column], model_columns: Sequence[Column], *, apart: bool) -> TruthGuess:
    """`columns` have no role yet, `model_columns` were named by the user, and `apart` means a file of answers."""
    candidates = [column for column in columns if meaning(column.header).role != "id"]
    outputs = [*model_columns, *(column for column in candidates if _role(column) in ("prediction", "score"))]
    if apart and (len(candidates) == 1 or (candidates and all(map(holds_flags, candidates)))):
        named = [column for column in candidates if _role(column) == "truth" and not meaning(column.header).rest]
        return TruthGuess(named if len(named) == 1 else candidates)
    if strong := _named(candidates, "truth", plainly=True):
        return _one_of(strong)
    if predicted := _named_by_outputs(candidates, outputs):
        return _one_of(predicted)
    for role, plainly in (("label", True), ("truth", False), ("label", False)):
        found = _named(candidates, role, plainly=plainly)
        if role == "label" and not any(_role(column) == "prediction" for column in outputs):
            if found and all(restates_scores(column, columns) for column in found):
                said = f"{quoted(found[0].name)} follows the scores on every row, so it looks like the prediction."
                return TruthGuess([c for c in candidates if c not in (*found, *outputs)][:1], f"{said} {ASK}")
            found = [column for column in found if not restates_scores(column, columns)]
        if found and (plainly or len(found) > 1 or _fits(found[0], outputs)):
            rivals = [
                column for column in _named(candidates, "truth", plainly=False) if _shares_labels(column, outputs)
            ]
            return _one_of([*rivals, *found] if role == "label" else found)
    return _by_values([column for column in candidates if column not in outputs], outputs)


def _role(column: Column) -> str | None:
    return meaning(column.header).role


def _named(columns: Sequence[Column], role: str, *, plainly: bool) -> list[Column]:
    return [column for column in columns if _role(column) == role and bool(meaning(column.header).rest) != plainly]


def _one_of(found: Sequence[Column]) -> TruthGuess:
    if len(found) == 1:
        return TruthGuess(found)
    if all(map(holds_flags, found)) and len({meaning(column.header).rest for column in found}) == len(found):
        pattern = Pattern.shared_by([column.header for column in found])
        if pattern.meaning.role is not None or not any(map(_role, found)):
            return TruthGuess(found)
    if all(np.array_equal(found[0].levels.codes, column.levels.codes) and column.levels.texts == found[0].levels.texts
           for column in found):  # fmt: skip
        return TruthGuess(found[:1])
    return TruthGuess(found[:1], f"The truth could be {listed((column.name for column in found), last='or')}. {ASK}")


def _named_by_outputs(candidates: Sequence[Column], outputs: Sequence[Column]) -> list[Column]:
    """The x of `Prediction (x)`, `x_pred` or `prob_x`."""
    inputs = {canonical(column.header): column for column in candidates if column not in outputs}
    found: dict[str, Column] = {}
    for pattern, group in ClassNames(inputs).groups(outputs).items():
        if pattern.meaning.role in ("prediction", "score") and not pattern.meaning.rest:
            is_prediction = pattern.meaning.role == "prediction"
            found |= {name: inputs[name] for name in group if is_prediction or holds_flags(inputs[name])}
    plain = [column for column in found.values() if not meaning(column.header).rest]
    return plain or [column for column in inputs.values() if column in found.values()]


def restates_scores(column: Column, columns: Sequence[Column]) -> bool:
    """Whether a column is `score ≥ 0.5`, or the class with the highest score, on every row."""
    if len(column.sample.levels.values) > 1_000:
        return False
    classes = rough_classes(column.sample.levels.texts)
    scores = [other for other in columns if other is not column and _role(other) == "score" and is_fraction(other)]
    if len(classes) == 2:
        codes = column.levels.codes
        for score in (other.numbers() for other in scores):
            known = (codes >= 0) & ~np.isnan(score) & (score != 0.5)
            agree = (codes[known] == codes[known][:1]) == (score[known] > 0.5)
            if agree.all() or not agree.any():
                return True
    group = next(iter(ClassNames(classes).groups(scores).values()), {})
    if len(group) < max(len(classes), 2) or len(values := sample_matrix(list(group.values()))) != len(column.sample):
        return False
    said = np.array([*map(canonical, column.sample.levels.texts), ""])[column.sample.levels.codes]
    return bool((np.array(list(group))[values.argmax(axis=1)] == said).all())


def _labels(column: Column) -> set[str]:
    return set(rough_classes(column.sample.levels.texts))


def _shares_labels(column: Column, outputs: Sequence[Column]) -> bool:
    own = _labels(column)
    return any(2 * len(own & _labels(output)) > len(own) for output in outputs[:20] if _role(output) != "score")


def _fits(column: Column, outputs: Sequence[Column]) -> bool:
    """Whether a column with a vague name, such as actual_amount, is of the kind that the model puts out."""
    if not outputs or _shares_labels(column, outputs) or len(_labels(column)) <= 2 or len(outputs) > 2:
        return True
    return not column.looks_numeric or any(output.looks_numeric and not is_fraction(output) for output in outputs)


def _by_values(rest: Sequence[Column], outputs: Sequence[Column]) -> TruthGuess:
    if not outputs and len(rest) == 2:
        flags = [column for column in rest if usual_positive(_labels(column)) is not None]
        if len(flags) == 1 and all(is_fraction(column) for column in rest if column not in flags):
            return TruthGuess(flags)
    if len(rest) == 1 and outputs:
        if restates_scores(rest[0], outputs):
            return TruthGuess([], f"{quoted(rest[0].name)} follows the scores on every row. {ASK}")
        if _fits(rest[0], outputs):
            return TruthGuess(rest)
    alike = [column for column in rest[:500] if _shares_labels(column, outputs)]
    if len(alike) == 1 and not holds_flags(alike[0]) and not alike[0].looks_numeric:
        return TruthGuess(alike)
    likely = alike or [column for column in rest[:500] if holds_flags(column)] or rest
    return TruthGuess(
        likely[:1], f"No column is clearly the truth among {listed(c.name for c in (*rest, *outputs))}. {ASK}"
    )
