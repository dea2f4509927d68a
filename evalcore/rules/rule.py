"""A decision rule: a calibration, corrections for blind spots, and a decision."""

import json
import math
from dataclasses import MISSING, asdict, dataclass, fields, is_dataclass
from functools import lru_cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from evalcore.errors import InputError
from evalcore.util.messages import message

FORMAT = 1
MOST_CLASSES = 100  # the SQL compares each with every other
Reading = Literal["as is", "complement", "negated", "percent", "difference", "confidence", "percent confidence"]


@dataclass(frozen=True)
class Test:
    """One condition on a column. An ordering has one number; `in` and `not in` have texts or numbers, or a `blank`."""

    column: str
    operator: Literal["<", "<=", ">", ">=", "in", "not in"]
    numbers: tuple[float, ...] = ()
    texts: tuple[str, ...] = ()
    blank: bool = False


@dataclass(frozen=True)
class Correction:
    """Where all its tests hold, a log odds or a value x becomes shift + slope × x. Each class has its own shift."""

    description: str
    tests: tuple[Test, ...]
    shifts: tuple[float, ...]
    slope: float = 1.0


@dataclass(frozen=True)
class Calibration:
    """Of a log odds or a value x: shift + slope × x, or for `isotonic` the line through the `knots` and `heights`."""

    method: Literal["none", "logistic", "isotonic", "temperature", "shift", "shift and slope"] = "none"
    shift: float = 0.0
    slope: float = 1.0
    knots: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()


@dataclass(frozen=True)
class Score:
    """Where a file holds one of the model's outputs.

    A `difference` is the first column minus the second. A confidence is in the first column, and is the positive
    class's where the second, the answer, is one of the `spellings`.
    """

    columns: tuple[str, ...]
    reading: Reading = "as is"
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Price:
    """A cost: each row's own in a `column`, and the `usual` one where that is blank or there is no column."""

    usual: float
    column: str | None = None


@dataclass(frozen=True)
class Head:
    """The steps for one score, or for all the scores of several classes.

    A flag is decided by the `threshold`, or else by the least expected cost under the `prices` of a false alarm and of
    a miss. `odds` multiplies its odds first, where another positive rate is expected.
    """

    scores: tuple[Score, ...]
    are_probabilities: bool = True
    calibration: Calibration = Calibration()
    corrections: tuple[Correction, ...] = ()
    threshold: float | None = None
    prices: tuple[Price, ...] = ()
    odds: float = 1.0


@dataclass(frozen=True)
class Rule:
    """A multilabel rule has a head for each of its `classes`, and any other has one.

    Attributes:
        classes: For a binary rule, the negative and then the positive.
        costs: For each true class, the cost of each answer. Without them, the likeliest class is chosen.
        band: The columns of a forecast's band, each end of which moves out by the `widening`.
        settings: Those that it was fitted under, as in an address.
        fitted_on: Tells the rows that fitted it from any others, so that it is never scored on them.
    """

    task: Literal["binary", "multiclass", "multilabel", "regression"]
    model: str
    truth: tuple[str, ...]
    classes: tuple[str, ...]
    heads: tuple[Head, ...]
    costs: tuple[tuple[float, ...], ...] = ()
    band: tuple[str, ...] = ()
    widening: float = 0.0
    settings: str = ""
    fitted_on: str = ""

    @property
    def corrections(self) -> list[Correction]:
        return [correction for head in self.heads for correction in head.corrections]

    @property
    def inputs(self) -> list[str]:
        """The columns that it reads, apart from the model's outputs."""
        tested = (test.column for correction in self.corrections for test in correction.tests)
        priced = (price.column for head in self.heads for price in head.prices)
        return [name for name in dict.fromkeys([*tested, *priced]) if name is not None]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_text(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, separators=(",", ":"), allow_nan=False)

    @staticmethod
    @lru_cache(maxsize=32)
    def from_text(text: str) -> "Rule":
        try:
            rule: Rule = _built(Rule, json.loads(text))
            _check(rule)
        except (ValueError, TypeError, KeyError, RecursionError, OverflowError) as error:
            raise InputError(message("The rule is damaged. Export it again with evalcore rule."), rule=()) from error
        return rule


def _built(kind: Any, value: Any) -> Any:
    """JSON as a value of this type. A rule may come from anyone, so nothing else passes."""
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind)
        names = [one.name for one in fields(kind) if one.default is MISSING or one.name in value]
        return kind(**{name: _built(hints[name], value[name]) for name in names})
    origin, options = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None and NoneType in options else _built(options[0], value)
    if origin is tuple and isinstance(value, list):
        return tuple(_built(options[0], item) for item in value)
    if kind is float and isinstance(value, int | float) and math.isfinite(value):
        return float(value)
    if (origin is Literal and value in options) or (kind in (str, bool) and isinstance(value, kind)):
        return value
    raise TypeError(kind)


def _check(rule: Rule) -> None:
    classes = len(rule.classes)
    allowed_classes, heads, width, is_flag = {
        "binary": (range(2, 3), 1, 1, True),
        "multilabel": (range(1, MOST_CLASSES + 1), classes, 1, True),
        "multiclass": (range(2, MOST_CLASSES + 1), 1, classes, False),
        "regression": (range(1), 1, 1, False),
    }[rule.task]
    is_sound = (
        classes in allowed_classes
        and len(rule.heads) == heads
        and [len(line) for line in rule.costs] in ([], [classes] * classes)
        and len(rule.band) in (0, 2)
        and all(_is_sound(head, width, is_flag=is_flag) for head in rule.heads)
    )
    if not is_sound:
        raise ValueError(rule.task)


def _is_sound(head: Head, width: int, *, is_flag: bool) -> bool:
    knots, tests = head.calibration.knots, [test for correction in head.corrections for test in correction.tests]
    rise = all(low < high for low, high in pairwise(knots))
    return (
        len(head.scores) == width
        and all(len(one.columns) == (1 if one.reading in get_args(Reading)[:4] else 2) for one in head.scores)
        and all(len(correction.shifts) == width and correction.tests for correction in head.corrections)
        and all(len(test.numbers) == 1 for test in tests if not test.operator.endswith("in"))
        and (head.calibration.method != "isotonic" or (rise and len(knots) == len(head.calibration.heights) > 1))
        and (not is_flag or head.threshold is not None or len(head.prices) == 2)
    )
