"""What the API returns. Each result gives its JSON, a data frame and its plotly figures."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from evalcore.analysis.applicability import check_options
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.row_table import as_frame, mistake_table
from evalcore.analysis.errors.suspects import wrong_labels
from evalcore.analysis.model import Analysis
from evalcore.present.as_json import (
    JsonObject,
    comparison_json,
    evaluation_json,
    findings_json,
    groups_json,
    metrics_json,
    slices_json,
    threshold_json,
)
from evalcore.present.blocks import Cards, Charts, Folded, Matrix, Section, Sentence, WeakSlice
from evalcore.present.cells import Cell
from evalcore.present.figures.heatmap import HeatmapOptions, confusion_heatmap
from evalcore.present.figures.style import Figure
from evalcore.present.rule_export import rule_json, rule_text
from evalcore.present.sections.comparison import changes, differences, verdicts
from evalcore.present.sections.groups import groups_section
from evalcore.present.sections.overview import findings_block, overview, scope, summary_section, targets
from evalcore.present.sections.rule import rule_section, under_fitted_rule
from evalcore.present.sections.slices import cell_section, weak_slices_section
from evalcore.present.sections.thresholds import best_threshold
from evalcore.present.tasks import presenter_of
from evalcore.present.terminal import as_text
from evalcore.stats.estimate import Estimate
from evalcore.util.keywords import suggests_keywords
from evalcore.view.kinds import ANY

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

Bins = Literal[
    "values",
    "ranges",
    "day",
    "week",
    "month",
    "quarter",
    "year",
    "length",
    "negation",
    "question",
    "digits",
    "link",
    "hashtag",
]
Opener = Callable[[Analysis, str, bool], str]  # shows an analysis on a page of the dashboard
_SLICE_FIELDS = [
    "description",
    "diagnosis",
    "gain",
    "columns",
    "rows",
    "rate",
    "rate_elsewhere",
    "p_adjusted",
    "kind",
    "low",
    "high",
]


class Result(ABC):
    @abstractmethod
    def to_dict(self) -> JsonObject:
        """The JSON that the command line prints."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The main numbers as a table."""

    @abstractmethod
    def section(self) -> Section:
        """The answer as the blocks that pages, reports and the terminal draw."""

    def figures(self) -> dict[str, "go.Figure"]:
        """The plotly figures, by title."""
        import plotly.graph_objects as go  # slow to import

        return {title: go.Figure(figure) for title, figure in self._figures().items()}

    def _figures(self) -> dict[str, Figure]:
        figures: dict[str, Figure] = {}
        for block in self.section():
            match block:
                case Charts(make):
                    figures |= make()
                case Matrix(confusion, is_two_sided):
                    figures["Confusion matrix"] = confusion_heatmap(confusion, HeatmapOptions(), is_binary=is_two_sided)
                case WeakSlice(weak_slice, _, make) if make is not None:
                    figures[weak_slice.description] = make()
        return figures

    def __str__(self) -> str:
        return as_text(self.section())

    def _summary(self) -> Section:
        return self.section()

    def _repr_html_(self) -> str:
        """For a notebook, which would run no script of ours."""
        from evalcore.present.html import page_html  # Jinja is slow to import

        return page_html(
            "", [block for block in self._summary() if not isinstance(block, Charts | Folded)], is_fragment=True
        )


def _metrics_frame(metrics: JsonObject) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame.from_dict(metrics, "index").reindex(columns=["value", "low", "high"]).rename_axis("metric")


class BestThreshold(Result, dict[str, Any]):
    """The best threshold for an objective. It is also the dictionary of its JSON."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(threshold_json(analysis))
        self.analysis, optimum = analysis.for_threshold(), analysis.optimum()
        self.threshold: float = optimum.threshold
        self.met: bool = optimum.is_met
        self.good_range: tuple[float, float] = optimum.good_range

    def to_dict(self) -> JsonObject:
        return dict(self)

    def to_frame(self) -> "pd.DataFrame":
        return _metrics_frame(self["metrics"])

    def section(self) -> Section:
        applied = self.analysis.changed(thresholds=((ANY, ANY, self.threshold),))
        return [*best_threshold(self.analysis), *presenter_of(applied).details()]

    def _figures(self) -> dict[str, Figure]:
        return super()._figures() | presenter_of(self.analysis).curves()


@dataclass(frozen=True, repr=False)
class FittedRule(Result):
    """A calibration, any corrections and a decision, with what each gains on held-out rows."""

    analysis: Analysis
    opener: Opener | None = None

    def save(self, path: str | Path) -> None:
        """As JSON, as a Python function or as SQL, by the ending of the name."""
        Path(path).write_text(rule_text(self.analysis, str(path)), "utf-8")

    def apply(self) -> "Evaluation":
        """The model under this rule."""
        return Evaluation(under_fitted_rule(self.analysis), self.opener)

    def to_dict(self) -> JsonObject:
        return rule_json(self.analysis)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["gains"])

    def section(self) -> Section:
        return rule_section(self.analysis)


@dataclass(frozen=True, repr=False)
class WeakSlices(Result):
    """The groups of rows on which the model does worse, most important first; or those that explain one `cell`."""

    analysis: Analysis
    cell: Cell | None = None

    def to_dict(self) -> JsonObject:
        slices = self.analysis.weak_slices() if self.cell is None else self.analysis.cell_slices(self.cell.rows)
        return slices_json(slices, self.analysis.rows.classes)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        records = self.to_dict()["slices"]
        return pd.DataFrame(records) if records else pd.DataFrame(columns=_SLICE_FIELDS)

    def section(self) -> Section:
        if self.cell is not None:
            return cell_section(self.analysis, self.cell)
        return weak_slices_section(self.analysis, folds=False)


@dataclass(frozen=True, repr=False)
class KeyFindings(Result):
    """The few things to know about the model, most important first, and how it stands against the targets."""

    analysis: Analysis

    def to_dict(self) -> JsonObject:
        return findings_json(self.analysis)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["findings"], columns=["kind", "sentence"])

    def section(self) -> Section:
        whose = f"These are for {self.analysis.rows.name}." if len(self.analysis.dataset.models) > 1 else ""
        return [Sentence(whose), *targets(self.analysis), findings_block(self.analysis)]


@dataclass(frozen=True, repr=False)
class Groups(Result):
    """The metrics for each value of a column."""

    analysis: Analysis
    column: str

    def to_dict(self) -> JsonObject:
        return groups_json(self.analysis, self.column)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frames = {label: _metrics_frame(group["metrics"]) for label, group in self.to_dict().items()}
        return pd.concat(frames, names=[self.column])

    def section(self) -> Section:
        return groups_section(
            self.analysis, self.column, [presenter_of(self.analysis).group_metric(), *self.analysis.leading_metrics[:3]]
        )


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """One model's results. Each is computed when it is first asked for."""

    analysis: Analysis
    opener: Opener | None = None

    def show(self, *, open_browser: bool = True) -> str:
        """Saves it in the local data folder, and opens the dashboard on it. Returns the address."""
        assert self.opener is not None
        return self.opener(self.analysis, "overview", open_browser)

    def _summary(self) -> Section:
        return [Sentence(scope(self.analysis), "soft"), *summary_section(self.analysis)]

    def metric(self, key: str, label: str | int | None = None) -> Estimate:
        """One metric, with `.value`, `.low` and `.high`: over all classes, or for the class `label`."""
        return self.analysis.metric(key, None if label is None else str(label))

    @suggests_keywords
    def best_threshold(
        self,
        *,
        cost_fp: float | str | None = None,
        cost_fn: float | str | None = None,
        prevalence: float | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        confidence: float | None = None,
        max_flagged: int | None = None,
        beta: float | None = None,
        positive: str | int | None = None,
    ) -> BestThreshold:
        """The threshold with the least cost, or else the best metric within the limits, or else the best F-score."""
        stated = {name: value for name, value in locals().items() if value is not None and name != "self"}
        if positive is not None:
            stated["positive"] = str(positive)
        return BestThreshold(self.analysis.changed(**stated))

    @suggests_keywords
    def rule(
        self,
        *,
        correct_slices: bool = False,
        cost_fp: float | str | None = None,
        cost_fn: float | str | None = None,
        prevalence: float | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        confidence: float | None = None,
        max_flagged: int | None = None,
        beta: float | None = None,
    ) -> FittedRule:
        """A rule for the objective that `best_threshold` takes. With `correct_slices`, it corrects the blind spots."""
        stated = {name: value for name, value in locals().items() if value is not None and name != "self"}
        analysis = self.analysis.changed(**stated)
        check_options(stated, [analysis])
        analysis.rule_fit.rule  # noqa: B018 (it says now if there can be none)
        return FittedRule(analysis, self.opener)

    def findings(self) -> KeyFindings:
        return KeyFindings(self.analysis)

    @suggests_keywords
    def weak_slices(self, *, true: str | float | None = None, predicted: str | float | None = None) -> WeakSlices:
        """Blind spots, and then hard cases. With both classes: what sets that cell apart from the rest of its class."""
        if true is None and predicted is None:
            return WeakSlices(self.analysis)
        return WeakSlices(self.analysis, Cell.named(self.analysis, true, predicted))

    @suggests_keywords
    def slices(self, *, true: str | float | None = None, predicted: str | float | None = None) -> "pd.DataFrame":
        """`weak_slices` as a data frame."""
        return self.weak_slices(true=true, predicted=predicted).to_frame()

    def groups(self, by: str, bins: Bins | None = None) -> Groups:
        column = self.analysis.dataset.table[by].name
        return Groups(self.analysis.changed(by=column, bins=bins), column)

    def mistakes(self, limit: int | None = None, *, suspect_labels: bool = False) -> "pd.DataFrame":
        """The wrong rows with all their columns, worst first; or the rows whose label is most likely wrong."""
        return as_frame(mistake_table(self.analysis, RowFilter(suspects=suspect_labels), limit))

    def wrong_labels(self) -> tuple[int, int] | None:
        """A low and a high estimate of how many labels are wrong. None without a probability for each class."""
        estimates = wrong_labels(self.analysis.rows)
        return estimates and (round(estimates[0]), round(estimates[1]))

    def to_dict(self) -> JsonObject:
        return evaluation_json(self.analysis)

    def to_frame(self) -> "pd.DataFrame":
        return _metrics_frame(metrics_json(self.analysis, self.analysis.summary))

    def section(self) -> Section:
        groups = [] if self.analysis.view.by is None else Groups(self.analysis, self.analysis.view.by).section()
        return [Sentence(scope(self.analysis), "soft"), *overview(self.analysis), *groups]

    def _figures(self) -> dict[str, Figure]:
        return super()._figures() | presenter_of(self.analysis).curves()

    def __repr__(self) -> str:
        return f"<Evaluation of {self.analysis.rows.size:,} rows. {self.analysis.dataset.reading}>"


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Several models, on the rows that they share if there are any."""

    models: ModelComparison
    opener: Opener | None = None

    def show(self, *, open_browser: bool = True) -> str:
        """Saves it in the local data folder, and opens the dashboard on it. Returns the address."""
        assert self.opener is not None
        return self.opener(self.analysis, "compare", open_browser)

    def _summary(self) -> Section:
        best = self.models.analyses[self.models.verdicts[0].model]
        blocks = [block for block in summary_section(best) if isinstance(block, Cards | Matrix)]
        return [*self.section(), Sentence(best.rows.name, "heading"), *blocks]

    @property
    def analysis(self) -> Analysis:
        return self.models.base

    @property
    def verdict(self) -> str:
        """A sentence on each model against the baseline, the best first."""
        return self.models.verdict

    def findings(self) -> KeyFindings:
        """Those on the baseline."""
        return KeyFindings(self.models.analyses[self.models.baseline])

    def to_dict(self) -> JsonObject:
        return comparison_json(self.models)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frames = {name: _metrics_frame(model["metrics"]) for name, model in self.to_dict()["models"].items()}
        return pd.concat(frames, names=["model"])

    def section(self) -> Section:
        return [*verdicts(self.models), *differences(self.models), *changes(self.models)]

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"
