"""Blind spots and leaks in words."""

from evalcore.analysis.slices import BlindSpot, Leak, Part
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import significant
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed, quoted, sentences

_NO_GAIN = 0.0005  # a smaller share of the loss cannot be told from none


def misfit_text(rows: Predictions, spot: BlindSpot) -> str:
    """What goes wrong, as a whole clause that can follow “Where …,”."""
    if spot.pattern != "shifted":
        text = _slope_text(rows, spot)
    else:
        text = _level_as_stated(rows, spot) if spot.is_as_stated else _level_against_others(rows, spot)
    return message("outside the other blind spots, {misfit}", misfit=text) if spot.is_apart else text


def _slope_text(rows: Predictions, spot: BlindSpot) -> str:
    (lowest, at_lowest), (highest, at_highest) = (figures(spot, part) for part in (spot.thirds[0], spot.thirds[-1]))
    scores = scores_noun(spot)
    faults = {
        "reversed": message("the {scores} run the wrong way", scores=scores),
        "flat": message("the {scores} mean little", scores=scores),
        "weaker": message("the {scores} overstate the differences", scores=scores),
        "stronger": message("the {scores} understate the differences", scores=scores),
    }
    return message(
        "{fault}: from the low ones to the high ones, {measure} should go from {lowest} to {highest}, "
        "and goes from {at_lowest} to {at_highest}",
        fault=faults[spot.pattern],
        measure=measure(rows, spot),
        lowest=lowest,
        highest=highest,
        at_lowest=at_lowest,
        at_highest=at_highest,
    )


def _level_values(rows: Predictions, spot: BlindSpot) -> dict[str, str]:
    expected, observed = figures(spot, spot.whole)
    return {
        "expected": expected,
        "observed": observed,
        "nouns": rows.words.nouns,
        "label": _class_name(rows, spot.code),
    }


def _level_as_stated(rows: Predictions, spot: BlindSpot) -> str:
    values = _level_values(rows, spot)
    return {
        "class": message("the model expects {expected} of the {nouns} to be {label}, and {observed} are", **values),
        "right": message(
            "the model expects to be right on {expected} of the {nouns}, and is right on {observed}", **values
        ),
        "value": message("the model predicts {expected} on average, and the true values average {observed}", **values),
        "band": message("the band should hold {expected} of the true values, and holds {observed}", **values),
    }[spot.outcome]


def _level_against_others(rows: Predictions, spot: BlindSpot) -> str:
    values = _level_values(rows, spot)
    return {
        "class": message(
            "{observed} of the {nouns} are {label}, against {expected} of other {nouns} with the same scores", **values
        ),
        "right": message(
            "the model is right on {observed} of the {nouns}, against {expected} of other {nouns} with the same scores",
            **values,
        ),
        "value": message(
            "the true values average {observed}, against {expected} for other {nouns} with the same predictions",
            **values,
        ),
        "band": message("the band holds {observed} of the true values, against {expected} elsewhere", **values),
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
    return message_in("blind spot", "predictions") if spot.outcome == "value" else message_in("blind spot", "scores")


def measure(rows: Predictions, spot: BlindSpot) -> str:
    return {
        "class": message("the share of {label}", label=_class_name(rows, spot.code)),
        "right": message("the share of right answers"),
        "value": message("the mean true value"),
        "band": message("the share inside the band"),
    }[spot.outcome]


def gain_sentence(spot: BlindSpot) -> str:
    if spot.gain < _NO_GAIN:
        return message("Correcting that would hardly lower the {loss}.", loss=spot.loss)
    share = f"{significant(100 * spot.gain, 2):g}%"
    return message("Correcting that would save about {share} of the {loss}.", share=share, loss=spot.loss)


def leak_sentence(rows: Predictions, leaks: list[Leak]) -> str:
    first, *others = leaks
    advice = message(
        "If it is filled in afterwards, it is a leak: never train on it. "
        "If it is known in time, the model should use it."
    )
    parts = [_what_it_knows(rows, first), advice]
    if others:
        columns = listed([rows.words.column(leak.column) for leak in others], 4)
        parts.append(message("The same goes for {columns}.", columns=columns))
    return sentences(*parts)


def _what_it_knows(rows: Predictions, leak: Leak) -> str:
    column = quoted(rows.words.column(leak.column))
    if leak.outcome == "class":
        return message(
            "{column} seems to know which {nouns} are {label}, beyond what the model does, so it was set aside.",
            column=column,
            nouns=rows.words.nouns,
            label=_class_name(rows, leak.code),
        )
    if leak.outcome == "right":
        return message(
            "{column} seems to know where the model is wrong, beyond what the model does, so it was set aside.",
            column=column,
        )
    return message(
        "{column} seems to know the true value, beyond what the model does, so it was set aside.", column=column
    )


def _class_name(rows: Predictions, code: int | None) -> str:
    return "" if code is None else quoted(rows.words.name(rows.classes[code]))
