"""What the searches find."""

from dataclasses import dataclass, field
from typing import Literal

from evalcore.data.words import Words
from evalcore.metrics.metric import Metric
from evalcore.tables.conditions import Condition
from evalcore.tasks.decisions import ABSOLUTE, COSTLY
from evalcore.tasks.outcomes import OutcomeKind
from evalcore.util.messages import message
from evalcore.util.wording import listed, number, percent

Diagnosis = Literal["blind_spot", "hard", "unknown"]
# How the outcomes stray from the scores: all one way, or else in how steeply they rise with them.
Pattern = Literal["shifted", "reversed", "flat", "weaker", "stronger"]
Size = Literal["negligible", "small", "large"]
_LEAST_SHARE = 1e-5  # a smaller one reads as 0%
CELL = "cell"  # the kind of error that is one cell of the confusion matrix


@dataclass(frozen=True)
class Weakness:
    """One kind of error in a slice, on all its rows.

    `excess` is how many more there are than at the rate elsewhere, and `among` is how many of the slice's rows could
    have had it. Where errors have a size, the rates are its means, and `bias` is the slice's mean of prediction −
    truth, or 0. `lean` words their direction, if most of them share one.
    """

    kind: str
    rate: float
    low: float
    high: float
    rate_elsewhere: float
    excess: float
    p_adjusted: float
    among: int
    bias: float | None = None
    lean: str = ""

    def text(self, rate: float) -> str:
        return rate_text(self.kind, rate)


def rate_text(kind: str, rate: float | None) -> str:
    return number(rate) if kind in (ABSOLUTE, COSTLY) else percent(rate)


@dataclass(frozen=True)
class Part:
    """The mean outcome that is `expected` of some `rows`, and the one that is `observed`, with its interval."""

    rows: int
    expected: float
    observed: float
    low: float
    high: float


@dataclass(frozen=True)
class BlindSpot:
    """How the outcomes in a slice differ from what the model's scores predict there.

    Attributes:
        outcome: What the scores are about. For a class, `code` says which.
        thirds: The slice's rows by their score, from low to high; none if they are too few.
        is_as_stated: Whether `expected` is the model's own figure. Otherwise it is what other rows with the same
            scores show.
        gain: The share of the whole `loss` that a correction saves on rows that did not fit it.
        is_held_out: Whether the figures come only from rows that did not pick the slice.
        size: A large one is worth a finding, and a small one a place in the list.
        is_apart: Whether the figures leave out its rows that lie in stronger blind spots.
    """

    outcome: OutcomeKind
    code: int | None
    whole: Part
    thirds: tuple[Part, ...]
    pattern: Pattern
    is_as_stated: bool
    gain: float
    loss: str
    is_held_out: bool
    size: Size
    is_apart: bool = False

    def text(self, value: float) -> str:
        return number(value) if self.outcome == "value" else percent(value if value >= _LEAST_SHARE else 0)


@dataclass(frozen=True)
class Lag:
    """A metric of a model and of its baseline, on the rows of a slice."""

    metric: Metric
    model: float
    baseline: float


@dataclass(frozen=True)
class Slice:
    """A slice of a cell or of a comparison has no `diagnosis`, nor has one of the user's own that does not stand out.

    Hard cases are not `foreseen` if the scores miss a part of their errors, though too little to prove a blind spot.
    `keywords` name the cluster that the slice lies in.
    """

    conditions: tuple[Condition, ...]
    size: int
    share_of_errors: float
    weaknesses: tuple[Weakness, ...]
    diagnosis: Diagnosis | None = None
    blind_spot: BlindSpot | None = None
    foreseen: bool = True
    lag: Lag | None = None
    keywords: tuple[str, ...] = ()
    words: Words = field(default_factory=Words)

    @property
    def description(self) -> str:
        if not self.keywords:
            return self.words.conditions(self.conditions)
        return message(
            "the texts are about {keywords} ({conditions})",
            keywords=listed(self.keywords),
            conditions=self.words.conditions(self.conditions),
        )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    @property
    def kind_of_error(self) -> str | None:
        """The one kind of error that makes the slice weak, if it is not all kinds."""
        kinds = {"misses": "miss", "false alarms": "false alarm"}
        return kinds.get(self.weaknesses[0].kind) if len(self.weaknesses) == 1 else None

    @property
    def excess(self) -> float:
        return sum(weakness.excess for weakness in self.weaknesses)


@dataclass(frozen=True)
class Leak:
    """A column that seems to know an outcome. For a class, `code` says which."""

    column: str
    outcome: OutcomeKind
    code: int | None


@dataclass(frozen=True)
class Slices:
    """`left_out` gives the reason for each column not searched. `paired` is set if only so many were paired.

    `withheld` counts the slices found in columns that the reader does not get. `kind` is the first that was sought.
    `notice` tells of pictures that the search could not use. `own` holds the slices that the user defined.
    """

    found: list[Slice]
    searched: list[str]
    left_out: dict[str, str]
    tried: int
    paired: int | None
    withheld: int = 0
    kind: str = ""
    notice: str = ""
    leaks: list[Leak] = field(default_factory=list)
    own: list[Slice] = field(default_factory=list)
