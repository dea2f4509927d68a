"""Blind spots and leaks in words."""

from evalcore.analysis.slices import BlindSpot, Leak, Part
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import significant
from evalcore.util.wording import listed, quoted

_NO_GAIN = 0.0005  # a smaller share of the loss cannot be told from none
_PATTERNS = {
    "reversed": "run the wrong way",
    "flat": "mean little",
    "weaker": "overstate the differences",
    "stronger": "understate the differences",
}


def misfit_text(rows: Predictions, spot: BlindSpot) -> str:
    """What goes wrong, as it follows “Where …,”."""
    text = _level_text(rows, spot) if spot.pattern == "shifted" else _slope_text(rows, spot)
    return f"outside the other blind spots, {text}" if spot.is_apart else text


def _slope_text(rows: Predictions, spot: BlindSpot) -> str:
    (lowest, at_lowest), (highest, at_highest) = (figures(spot, part) for part in (spot.thirds[0], spot.thirds[-1]))
    return (
        f"the {scores_noun(spot)} {_PATTERNS[spot.pattern]}: from the low ones to the high ones, {measure(rows, spot)} "
        f"should go from {lowest} to {highest}, and goes from {at_lowest} to {at_highest}"
    )


def _level_text(rows: Predictions, spot: BlindSpot) -> str:
    (expected, observed), nouns = figures(spot, spot.whole), rows.words.nouns
    label = _class_name(rows, spot.code)
    if spot.is_as_stated:
        return {
            "class": f"the model expects {expected} of the {nouns} to be {label}, and {observed} are",
            "right": f"the model expects to be right on {expected} of the {nouns}, and is right on {observed}",
            "value": f"the model predicts {expected} on average, and the true values average {observed}",
            "band": f"the band should hold {expected} of the true values, and holds {observed}",
        }[spot.outcome]
    others = f"other {nouns} with the same {scores_noun(spot)}"
    return {
        "class": f"{observed} of the {nouns} are {label}, against {expected} of {others}",
        "right": f"the model is right on {observed} of the {nouns}, against {expected} of {others}",
        "value": f"the true values average {observed}, against {expected} for {others}",
        "band": f"the band holds {observed} of the true values, against {expected} elsewhere",
    }[spot.outcome]


def figures(spot: BlindSpot, part: Part) -> tuple[str, str]:
    """The expected and the observed value. Those that differ only in a late digit get as many as it takes."""
    texts = spot.text(part.expected), spot.text(part.observed)
    for decimals in range(1, 7):
        if spot.outcome != "value" or texts[0] != texts[1] or part.expected == part.observed:
            break
        texts = f"{part.expected:,.{decimals}f}", f"{part.observed:,.{decimals}f}"
    return texts


def scores_noun(spot: BlindSpot) -> str:
    return "predictions" if spot.outcome == "value" else "scores"


def measure(rows: Predictions, spot: BlindSpot) -> str:
    return {
        "class": f"the share of {_class_name(rows, spot.code)}",
        "right": "the share of right answers",
        "value": "the mean true value",
        "band": "the share inside the band",
    }[spot.outcome]


def gain_sentence(spot: BlindSpot) -> str:
    if spot.gain < _NO_GAIN:
        return f"Correcting that would hardly lower the {spot.loss}."
    return f"Correcting that would save about {significant(100 * spot.gain, 2):g}% of the {spot.loss}."


def leak_sentence(rows: Predictions, leaks: list[Leak]) -> str:
    first, *others = leaks
    known = {
        "class": f"which {rows.words.nouns} are {_class_name(rows, first.code)}",
        "right": "where the model is wrong",
    }
    sentence = (
        f"{quoted(rows.words.column(first.column))} seems to know {known.get(first.outcome, 'the true value')}, "
        "beyond what the model does, so it was set aside. "
        "If it is filled in afterwards, it is a leak: never train on it. If it is known in "
        "time, the model should use it."
    )
    if others:
        sentence += f" The same goes for {listed([rows.words.column(leak.column) for leak in others], 4)}."
    return sentence


def _class_name(rows: Predictions, code: int | None) -> str:
    return "" if code is None else quoted(rows.words.name(rows.classes[code]))
