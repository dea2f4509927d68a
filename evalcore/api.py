"""The functions that programs call. The command line and the dashboard are built on the same ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.evaluation import Evaluation
from evalcore.applicability import AIMS, check_file_options, check_options, refuse
from evalcore.dataset import Dataset
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading import FileOptions, Hints, assemble, read_table
from evalcore.reading.guess import answers_file, columns_named
from evalcore.reading.labels import find_class
from evalcore.roles import Roles
from evalcore.table import Table
from evalcore.view import ANY, View
from evalcore.wording import listed

_FILE_OPTIONS = {field.name for field in fields(FileOptions)}
_VIEW_OPTIONS = {field.name for field in fields(View)} - {"model", "positive", "thresholds", "where", "label"}


def evaluate(data: Any = None, **options: Any) -> Evaluation:
    """How good one model is.

    `data` is a path, a pandas, Polars or Arrow table, or a mapping of arrays. Without it, pass `truth`, `prediction`
    and `score` as arrays. The options are the command line's, with underscores; what is left out is guessed.
    """
    dataset, view = load([] if data is None else [data], **options)
    if len(dataset.models) > 1:
        raise AmbiguousError(
            f"There are several models here: {listed(dataset.models, 10)}. Name one (--model, or --score and "
            "--prediction), or compare them with “evalcore compare”."
        )
    return Evaluation(dataset, view)


def compare(*data: Any, **options: Any) -> Comparison:
    """Two to ten models on the same rows, the first being the baseline: several tables, or `model=[column, …]`."""
    comparison, given = Comparison(*load(data, **options)), _given(options)
    refuse(given, ["by"], "a comparison is not split into groups. Keep one group with --where")
    if comparison.view.footing != "cost":
        refuse(given, AIMS, "in a comparison it limits the search for the least cost (--footing cost)")
    if not comparison.view.has_costs:
        refuse(given, ["prevalence"], "in a comparison it restates only the costs (--cost-fp and --cost-fn)")
    return comparison


def report(
    subject: Evaluation | Comparison,
    output: str | Path,
    *,
    with_rows: bool = False,
    title: str | None = None,
    columns: str | Iterable[str] | None = None,
    by: str | None = None,
    bins: str | None = None,
) -> None:
    """Writes one HTML file that needs no network. It shows no single row unless `with_rows` is set.

    `columns` are the other columns that it may show: by default, those that cannot identify a person.
    """
    from evalcore.present.report import report_html

    dataset, view = subject.dataset, subject.view
    if by is not None:
        view = replace(view, by=dataset.table[by].name, bins=None)
    if bins is not None:
        refuse(["bins"] * (view.by is None), ["bins"], "it cuts the column to group by (--by), and none is named")
        view = replace(view, bins=bins)
    named = None if columns is None else columns_named(dataset.table, list(filter(None, _several(columns))))
    chosen = None if named is None else [column.name for column in named]
    Path(output).write_text(report_html(dataset, view, with_rows=with_rows, columns=chosen, title=title), "utf-8")


def _given(options: Mapping[str, Any]) -> set[str]:
    return {name for name, value in options.items() if value is not None and value is not False}


def load(data: Sequence[Any], **options: Any) -> tuple[Dataset, View]:
    given = _given(options)
    options = {name: value for name, value in options.items() if value is not None}
    file_options = FileOptions(**{name: options.pop(name) for name in _FILE_OPTIONS & options.keys()})
    view = View(
        where=_several(options.pop("where", ())), **{name: options.pop(name) for name in _VIEW_OPTIONS & options.keys()}
    )
    threshold = options.pop("threshold", None)
    sources = list(data) or [_arrays_as_table(options)]
    if (truth_file := options.pop("truth_file", None)) is not None:
        sources.insert(0, truth_file)
    names = ["data"] if len(sources) == 1 else [f"table {number + 1}" for number in range(len(sources))]
    tables = [read_table(source, file_options, name) for source, name in zip(sources, names, strict=True)]
    check_file_options(given, tables)
    roles, hints = roles_and_hints(**options)
    tables, roles = answers_first(tables, replace(roles, truth_apart=truth_file is not None))
    dataset = assemble(tables, roles, hints)
    view = replace(view, positive=roles.positive if dataset.roles.task != "binary" else None)
    view = replace(view, by=view.by and dataset.table[view.by].name)
    view = view if threshold is None else with_thresholds(dataset, view, threshold)
    check_options(given, [Evaluation(dataset, replace(view, model=name)) for name in dataset.models])
    return dataset, view


def answers_first(tables: list[Table], roles: Roles) -> tuple[list[Table], Roles]:
    """Several files, with the one that holds only the answers moved to the front."""
    if len(tables) == 1 or roles.truth_apart or (place := answers_file(tables, roles.truth)) is None:
        return tables, roles
    return [tables[place], *tables[:place], *tables[place + 1 :]], replace(roles, truth_apart=True)


def roles_and_hints(
    *,
    truth: Any = (),
    prediction: Any = (),
    score: Any = (),
    score_of: Any = None,
    model: Any = (),
    id: Any = (),
    task: str | None = None,
    positive: Any = None,
    weight: str | None = None,
    count: str | None = None,
    map: Mapping[Any, Any] | None = None,
    missing: Any = (),
    keep: Any = (),
    match_case: bool = False,
) -> tuple[Roles, Hints]:
    roles = Roles(
        truth=_several(truth),
        id=_several(id),
        task=task,
        positive=None if positive is None else str(positive),
        weight=weight,
        count=count,
        label_map=tuple((str(old), str(new)) for old, new in (map or {}).items()),
        missing=_several(missing),
        keep=_several(keep),
        match_case=match_case,
    )
    return roles, Hints(
        _several(prediction), _several(score), None if score_of is None else str(score_of), _several(model)
    )


def with_thresholds(dataset: Dataset, view: View, threshold: float | Mapping[Any, float]) -> View:
    """`threshold` is one for all, or a mapping from a model's name or a label; the key "" means all others."""
    entries = []
    for key, value in threshold.items() if isinstance(threshold, Mapping) else [(ANY, threshold)]:
        name = str(key)
        label = ANY if name in (ANY, *dataset.models) else find_class(name, dataset.model(None).classes)
        entries.append((name if name in dataset.models else ANY, label, float(value)))
    return replace(view, thresholds=tuple(entries))


def _several(value: Any) -> tuple[str, ...]:
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value)) if is_several else (str(value),)


def _arrays_as_table(options: dict[str, Any]) -> dict[str, Any]:
    """Turns arrays passed for the roles into columns of the same names."""
    roles = ("truth", "prediction", "score", "weight", "count")
    arrays = {role: options[role] for role in roles if role in options}
    if "truth" not in arrays or any(isinstance(values, str) for values in arrays.values()):
        raise InputError("Pass a path or a table, or else arrays for truth and for prediction or score.")
    # A matrix spreads into score[0], score[1] and so on.
    options |= {role: role if role in ("weight", "count") else f"{role}*" for role in arrays}
    return arrays
