"""The functions that programs call. The command line is built on the same ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from numpy.typing import ArrayLike

from evalcore.analysis.applicability import check_comparing, refuse
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.audience import readers
from evalcore.errors import AmbiguousError
from evalcore.options import OPTIONS, SIGN_OFF, check_language
from evalcore.reading.calls import Estimator, positional
from evalcore.reading.guessing.proposals import columns_named
from evalcore.results import Bins, Comparison, Evaluation, FittedRule
from evalcore.util.keywords import suggests_keywords
from evalcore.util.languages import ENGLISH, speaking
from evalcore.util.messages import message
from evalcore.util.wording import listed
from evalcore.view.kinds import several
from evalcore.view.view import View
from evalcore.workspace.ingest import given_options, load
from evalcore.workspace.side_by_side import side_by_side

if TYPE_CHECKING:
    import pandas as pd


class ArrowTable(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data = str | Path | ArrowTable | Mapping[str, ArrayLike]
Names = str | Sequence[str]
Label = str | int | float


@suggests_keywords
def evaluate(
    data: Data | Sequence[Data] | ArrayLike | Estimator | None = None,
    *arrays: Data | ArrayLike,
    truth: Names | ArrayLike | None = None,
    prediction: Names | ArrayLike | None = None,
    score: Names | ArrayLike | None = None,
    score_of: Label | None = None,
    model: Names | None = None,
    correct: Names | None = None,
    truth_file: Data | None = None,
    id: Names | None = None,
    task: str | None = None,
    positive: Label | None = None,
    weight: str | ArrayLike | None = None,
    count: str | ArrayLike | None = None,
    split: str | None = None,
    tune_on: Data | None = None,
    unit: str | ArrayLike | None = None,
    per_unit: Literal["mean", "max", "vote"] | None = None,
    model_by: str | None = None,
    order: str | Sequence[Label] | None = None,
    quantile: Mapping[float, str] | None = None,
    lower: str | None = None,
    upper: str | None = None,
    level: float | None = None,
    time: str | None = None,
    series: Names | None = None,
    season: int | None = None,
    images: str | Path | None = None,
    embedding: str | ArrayLike | None = None,
    map: Mapping[Any, Label] | None = None,
    missing: Label | Sequence[Label] | None = None,
    keep: Names | None = None,
    match_case: bool = False,
    unanswered: Literal["wrong", "skip"] | None = None,
    extract: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    matrix: Literal["rows", "columns"] | None = None,
    threshold: float | Mapping[Any, float] | None = None,
    rule: "str | Path | FittedRule | Mapping[str, Any] | None" = None,
    average: Literal["macro", "weighted", "micro"] | None = None,
    beta: float | None = None,
    where: Names | None = None,
    cost_fp: float | str | None = None,
    cost_fn: float | str | None = None,
    costs: "str | Path | pd.DataFrame | Mapping[Any, Mapping[Any, float]] | None" = None,
    least_cost: bool = False,
    cost_over: float | str | None = None,
    cost_under: float | str | None = None,
    prevalence: float | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    confidence: float | None = None,
    max_flagged: int | None = None,
    target: Names | None = None,
    noun: str | None = None,
    name: Mapping[Any, str] | None = None,
    label: Mapping[str, str] | None = None,
    currency: str | None = None,
    protected: Names | None = None,
    reference: Mapping[str, Label] | None = None,
    favourable: Label | None = None,
    ignore: Names | None = None,
    include: Names | None = None,
    slice: Names | None = None,
    by: str | ArrayLike | None = None,
    bins: Bins | None = None,
) -> Evaluation:
    """How good one model is. Each keyword is the command line's option of that name; what is left out is guessed.

    Args:
        data: A path, a pandas, Polars or Arrow table, or a mapping of arrays; or a list of them, to stack. Beside it or
            without it, `truth`, `prediction`, `score`, `weight`, `count`, `unit` and `by` can be arrays.
        arrays: As in scikit-learn: `evaluate(y, proba)`, or `evaluate(model, X, y)` for a fitted estimator.
        split, tune_on: The column that marks training, validation and test rows; validation rows of their own.
        unit, per_unit: Rows that share this column's value are not independent; how to make one decision of them.
        truth, prediction, score: The columns with the right answer, the model's answer and its scores.
        positive: The class that is sought. Among several classes, it is set against the rest.
        threshold: A score at or above it is positive. A mapping gives one for each label.
        rule: A decision rule to score the model under: its JSON file, or what `Evaluation.rule` returns.
        where: Conditions that rows must meet, such as "age>=40".
        cost_fp, cost_fn: What a false alarm and a miss cost: a number, or a column.
        costs, least_cost: What each answer costs for each true class; whether to choose the class that costs least.
        cost_over, cost_under: What each unit too high and too low costs in a regression.
        order: The classes from low to high, if they are ordered.
        quantile, lower, upper, level: A forecast's quantiles, as in {0.9: "p90"}, or its band and that band's level.
        time, series, season: The naive forecast is the same series' truth `season` steps earlier.
        images, embedding: A folder or zip archive of the pictures that a column names; a column of vectors.
        target: What is good enough, such as "recall>=0.8" or "recall>=0.8 by region".
        noun, name: What sentences call the rows, and each class.
        ignore, include: Columns to leave out of the search for slices; columns to search although they look like leaks.
        slice: Conditions for slices of your own, such as "text~refund|return". They are examined in any case.
        by: A column, for each value of which the metrics are given too.

    Raises:
        InputError: The data or an option cannot be used. `AmbiguousError` means that you must choose.

    Example:
        >>> result = evaluate(truth=[1, 0, 1, 0], score=[0.9, 0.2, 0.4, 0.6])
        >>> result.metric("roc_auc").value
        0.75
    """
    options = dict(locals())
    sources, options = positional(options.pop("data"), options.pop("arrays"), options)
    analysis = load(sources, **options)
    models = analysis.dataset.models
    if len(models) > 1:
        raise AmbiguousError(
            f"There are several models here: {listed(models, 10)}. Compare them with “evalcore compare”, or name one.",
            model=(),
            score=(),
            prediction=(),
        )
    return Evaluation(analysis, _show)


@suggests_keywords
def compare(
    *data: Data | Evaluation,
    truth: Names | ArrayLike | None = None,
    prediction: Names | ArrayLike | Mapping[str, ArrayLike] | None = None,
    score: Names | ArrayLike | Mapping[str, ArrayLike] | None = None,
    score_of: Label | None = None,
    model: Names | None = None,
    correct: Names | None = None,
    truth_file: Data | None = None,
    id: Names | None = None,
    task: str | None = None,
    positive: Label | None = None,
    weight: str | ArrayLike | None = None,
    count: str | ArrayLike | None = None,
    split: str | None = None,
    tune_on: Data | None = None,
    unit: str | ArrayLike | None = None,
    per_unit: Literal["mean", "max", "vote"] | None = None,
    model_by: str | None = None,
    order: str | Sequence[Label] | None = None,
    quantile: Mapping[float, str] | None = None,
    lower: str | None = None,
    upper: str | None = None,
    level: float | None = None,
    time: str | None = None,
    series: Names | None = None,
    season: int | None = None,
    images: str | Path | None = None,
    embedding: str | ArrayLike | None = None,
    map: Mapping[Any, Label] | None = None,
    missing: Label | Sequence[Label] | None = None,
    keep: Names | None = None,
    match_case: bool = False,
    unanswered: Literal["wrong", "skip"] | None = None,
    extract: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    matrix: Literal["rows", "columns"] | None = None,
    threshold: float | Mapping[Any, float] | None = None,
    rule: "str | Path | FittedRule | Mapping[str, Any] | None" = None,
    average: Literal["macro", "weighted", "micro"] | None = None,
    beta: float | None = None,
    where: Names | None = None,
    cost_fp: float | str | None = None,
    cost_fn: float | str | None = None,
    costs: "str | Path | pd.DataFrame | Mapping[Any, Mapping[Any, float]] | None" = None,
    least_cost: bool = False,
    cost_over: float | str | None = None,
    cost_under: float | str | None = None,
    prevalence: float | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    confidence: float | None = None,
    max_flagged: int | None = None,
    target: Names | None = None,
    noun: str | None = None,
    name: Mapping[Any, str] | None = None,
    label: Mapping[str, str] | None = None,
    currency: str | None = None,
    protected: Names | None = None,
    reference: Mapping[str, Label] | None = None,
    favourable: Label | None = None,
    ignore: Names | None = None,
    include: Names | None = None,
    slice: Names | None = None,
    baseline: str | None = None,
    verdict_metric: str | None = None,
    footing: Literal["own", "recall", "flagged", "cost"] | None = None,
    tuned: bool = False,
) -> Comparison:
    """Two or more models. The keywords are those of `evaluate`, and a few more.

    Args:
        data: One table with a column for each model, or a table for each, or two or more results of `evaluate`.
        prediction, score: Can map each model's name to its array.
        model: Each model's column, or "NAME=COL,COL". The first is the baseline, unless `baseline` names another.
        threshold: One for all, or a mapping from a model's name.
        verdict_metric: The key of the metric that decides.
        footing: Compares at the baseline's recall, at its number of flags, or at each model's least cost.
        tuned: The thresholds were chosen on these rows.

    Example:
        >>> table = {"actual": [1, 0] * 20, "old": [1, 1, 0, 0] * 10, "new": [1, 0] * 20}
        >>> compare(table, model=["old", "new"]).to_dict()["pairs"][0]["outcome"]
        'better'
    """
    options = dict(locals())
    tables = options.pop("data")
    if any(isinstance(one, Evaluation) for one in tables):
        tables, options = side_by_side(tables, options)
    analysis = load(tables, compares=True, **options)
    check_comparing(given_options(options), analysis.view)
    return Comparison(ModelComparison(analysis), _show)


def _show(analysis: Analysis, page: str, open_browser: bool) -> str:
    from evalcore.workspace.showing import show  # most programs never need the store

    return show(analysis, page, open_browser)


@suggests_keywords
def report(
    subject: Evaluation | Comparison,
    output: str | Path,
    *,
    with_rows: bool = False,
    title: str | None = None,
    columns: Names | None = None,
    by: str | None = None,
    bins: Bins | None = None,
    table: Names | None = None,
    hide: Names | None = None,
    purpose: str | None = None,
    limits: str | None = None,
    model_version: str | None = None,
    signer: Names | None = None,
    language: str | None = None,
) -> None:
    """Writes one HTML file that needs no network, or a Markdown model card if the name ends in .md.

    Args:
        with_rows: Adds the worst rows. Without it, the file tells about no single row.
        columns: The other columns that it may show. By default, those that cannot identify a person.
        by, bins, table: Adds the metrics for each value of a column, or of several.
        hide: The sections to leave out.
        purpose, limits, model_version, signer: The owner's words for a sign-off, and lines for signatures.
        language: "en", or "zh-TW" for Traditional Chinese.

    Example:
        >>> report(evaluate(truth=[1, 0] * 10, score=[0.8, 0.3] * 10), "report.html", title="Churn")
    """
    stated = given_options({name: value for name, value in locals().items() if OPTIONS.get(name) in SIGN_OFF})
    from evalcore.present.html import page_html  # Jinja is slow to import
    from evalcore.present.markdown import model_card
    from evalcore.present.sections.report import report_section

    dataset = subject.analysis.dataset
    view = replace(subject.analysis.view, **View.from_options(stated).chosen())
    view = replace(view, tables=tuple(dataset.table[name].name for name in view.tables))
    if by is not None:
        view = replace(view, by=dataset.table[by].name, bins=None)
    if bins is not None:
        if view.by is None:
            refuse(["bins"], ["bins"], "it cuts the column to group by (--by), and none is named")
        view = replace(view, bins=bins)
    column_names = None
    if columns is not None:
        patterns = list(filter(None, several(columns or ())))
        column_names = [column.name for column in columns_named(dataset.table, patterns)]
    audience = readers(dataset, view, with_rows=with_rows, columns=column_names)
    if view.tables and view.by:
        refuse(["by"], ["by"], "the tables are chosen already (--table)")
    for name in view.group_tables:
        audience.analysis(view).groups(name)  # refuses a column that the report may not show
    write = model_card if str(output).lower().endswith(".md") else page_html
    check_language(language)
    with speaking(language or ENGLISH):
        Path(output).write_text(write(title or message("Model evaluation"), report_section(audience)), "utf-8")
