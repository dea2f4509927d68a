"""The typed parts of an answer. The pages, the report and the terminal each know how to draw every one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from evalcore.analysis.errors.confusion import Confusion
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.slices import Slice
from evalcore.analysis.targets import Judgement
from evalcore.metrics.metric import Metric
from evalcore.present.figures.style import Figure
from evalcore.stats.estimate import Estimate
from evalcore.util.messages import message

if TYPE_CHECKING:
    from evalcore.present.cases import Case

TextRows = list[list[str]]  # the first is the header
SliderData = dict[str, Any]  # the JSON that slider.js draws


class Gauge(NamedTuple):
    """The places of an interval's ends, the value and the baseline, on a scale from 0 to 1."""

    low: float
    high: float
    value: float
    baseline: float | None


@dataclass(frozen=True)
class Sentence:
    text: str
    style: Literal["answer", "plain", "soft", "warning", "note", "heading", "strong"] = "plain"
    anchor: str | None = None  # by which a finding points to it
    legend: str = ""  # the part of the text that explains a drawing, which a terminal leaves out


@dataclass(frozen=True)
class Working:
    """Each step equals the one before. `cells` pair a truth with a prediction, and `counts` are TP, FP, FN and TN."""

    steps: list[str]
    note: str = ""
    cells: Sequence[tuple[int, int]] = ()
    counts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Card:
    """`plain` puts the value in words, or gives the reason why there is none."""

    label: str
    value: str
    interval: str
    baseline: str = ""
    plain: str = ""
    help: str = ""
    gauge: Gauge | None = None
    working: Callable[[], Working] | None = field(default=None, compare=False)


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
class SeriesChart(Charts):
    """Of one series, which a page lets the reader choose among these `names`."""

    names: Sequence[str] = ()


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix, of all the classes or of the one `label`, with a table to stand beside it."""

    confusion: Confusion
    is_two_sided: bool
    beside: TextTable | None = None
    label: int | None = None


@dataclass(frozen=True)
class Slider:
    data: SliderData


@dataclass(frozen=True)
class WeakSlice:
    """`figure` makes its chart, if it has one, and `chart_title` says what that shows."""

    slice: Slice
    detail: str
    figure: Callable[[], Figure] | None
    chart_title: str
    pictures: Sequence[str] = ()


@dataclass(frozen=True)
class Gallery:
    cases: "list[Case]"


@dataclass(frozen=True)
class Trend:
    """`picture` is a data URI, and `ends` say where its line starts and where it ends."""

    picture: str
    ends: tuple[str, str]


@dataclass(frozen=True)
class Targets:
    judgements: list[Judgement]


@dataclass(frozen=True)
class Findings:
    """`quick` gives the first of them, for a page to show while it waits for `every`."""

    every: Callable[[], list[Finding]]
    quick: Callable[[], list[Finding]]


@dataclass(frozen=True)
class Bar:
    """A whole in parts: each with its words, its share of the width, and whether it is right, wrong or neutral."""

    title: str
    parts: list[tuple[str, float, Literal["right", "wrong", "neutral"]]]


@dataclass(frozen=True)
class Picture:
    """The result at a glance, for someone who knows no metric."""

    bars: list[Bar]


@dataclass(frozen=True)
class Facts:
    """Each has a name and a text."""

    facts: list[tuple[str, str]]
    is_small: bool = False


@dataclass(frozen=True)
class Signatures:
    signers: Sequence[str]


@dataclass(frozen=True)
class Folded:
    """Detail that is worked out only when it is opened. A file or a terminal cannot wait, and skips it if slow."""

    key: str
    title: str
    blocks: Callable[[], "Section"]
    is_slow: bool = False


Block = (
    Sentence
    | Cards
    | TextTable
    | Charts
    | Matrix
    | Slider
    | WeakSlice
    | Gallery
    | Trend
    | Targets
    | Findings
    | Picture
    | Facts
    | Signatures
    | Folded
)
Section = list[Block]
NO_FINDING = message("Nothing stands out. No check found a clear weakness that is large enough to act on.")


def chart(title: str, make: Callable[[], Figure], note: str = "") -> Charts:
    return Charts(lambda: {title: make()}, lambda: note, titled=False)
