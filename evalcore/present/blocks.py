"""The typed parts of an answer. The pages, the report and the terminal each know how to draw every one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from evalcore.analysis.errors.confusion import Confusion
from evalcore.analysis.slices.findings import Slice
from evalcore.metrics.metric import Metric
from evalcore.present.figures.style import Figure
from evalcore.stats.estimate import Estimate

TextRows = list[list[str]]  # the first is the header


@dataclass(frozen=True)
class Sentence:
    text: str
    style: Literal["answer", "plain", "soft", "warning", "note", "heading", "strong"] = "plain"


@dataclass(frozen=True)
class Card:
    """`plain` puts the value in words, or gives the reason why there is none."""

    label: str
    value: str
    interval: str
    baseline: str = ""
    plain: str = ""
    help: str = ""


@dataclass(frozen=True)
class Cards:
    cards: list[Card]


@dataclass(frozen=True)
class TextTable:
    """`sizes` and `estimates` hold the numbers behind all but the first column, for a page to sort by."""

    title: str
    lines: TextRows
    estimates: dict[Metric, list[Estimate]] = field(default_factory=dict)
    sizes: Sequence[float] = ()


@dataclass(frozen=True)
class Charts:
    """Figures by title, made only if they are drawn. A lone one that is not `titled` speaks for itself."""

    figures: Callable[[], dict[str, Figure]]
    note: Callable[[], str] = str
    titled: bool = True


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix, of all the classes or of the one `label`, with a table to stand beside it."""

    confusion: Confusion
    is_two_sided: bool
    beside: TextTable | None = None
    label: int | None = None


@dataclass(frozen=True)
class Slider:
    data: dict[str, Any]


@dataclass(frozen=True)
class WeakSlice:
    found: Slice
    detail: str


@dataclass(frozen=True)
class Folded:
    """Detail that is worked out only when it is opened. A file or a terminal cannot wait, and skips it if slow."""

    key: str
    title: str
    blocks: Callable[[], "Section"]
    is_slow: bool = False


Block = Sentence | Cards | TextTable | Charts | Matrix | Slider | WeakSlice | Folded
Section = list[Block]


def chart(title: str, make: Callable[[], Figure], note: str = "") -> Charts:
    return Charts(lambda: {title: make()}, lambda: note, titled=False)
