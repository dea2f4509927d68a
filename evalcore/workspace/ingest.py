"""Sources and options into a checked analysis. The API, the command line and the dashboard all come here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from evalcore.analysis.applicability import check_file_options, check_options, refuse
from evalcore.analysis.model import Analysis
from evalcore.analysis.people.tables import people_of
from evalcore.analysis.targets import Target, check_target
from evalcore.data.prices import Prices
from evalcore.data.roles import NONE, Roles
from evalcore.dataset import Dataset
from evalcore.errors import AmbiguousError, InputError
from evalcore.media.album import Album
from evalcore.reading.assemble import assemble
from evalcore.reading.cost_matrix import read_costs
from evalcore.reading.experiment.rivals import files_as_models
from evalcore.reading.experiment.stacking import hold_different_rows
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.reading.given_arrays import with_arrays
from evalcore.reading.guessing.guess import answers_file, is_graded
from evalcore.reading.guessing.proposals import Hints, columns_named
from evalcore.reading.guessing.quantiles import PROPHETS, PROPHETS_LEVEL, UNKNOWN_LEVEL, Quantiles, band_ends
from evalcore.reading.questions import with_every_doubt
from evalcore.reading.rule_file import with_rule_read
from evalcore.rules.rule import Rule
from evalcore.tables.conditions import Condition
from evalcore.tables.labels import find_class
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.tables.vocabulary import MODEL_HEADERS
from evalcore.tasks.binary import Binary
from evalcore.tasks.correctness import Correctness
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.wording import listed, quoted
from evalcore.view.kinds import ANY, several
from evalcore.view.view import OBJECTIVE_SETTINGS, View
from evalcore.workspace.stopping import limited

Options = Mapping[str, Any]  # by their names in `evalcore.options`

# The options that are roles of the same name: those that may name several columns or words, and the rest.
_LIST_ROLES = ("truth", "id", "missing", "keep", "series")
_PLAIN_ROLES = (
    "task",
    "weight",
    "count",
    "match_case",
    "unanswered",
    "extract",
    "split",
    "unit",
    "model_by",
    "embedding",
    "time",
    "season",
)


def given_options(options: Options) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def file_options_in(options: Options) -> FileOptions:
    return FileOptions(**{field.name: options.get(field.name, field.default) for field in fields(FileOptions)})


def load(data: Sequence[Any], *, known: Roles | None = None, compares: bool = False, **options: Any) -> Analysis:
    """`data` holds paths, sources, data frames or tables. The options are those of `evalcore.options`.

    `known` are the roles that hold wherever no option says otherwise.
    """
    options = given_options(options)
    tables = _tables(data, options)
    check_file_options(options, tables)
    if "rule" in options:
        options = with_rule_read(options, tables, compares)
    if "correct" in options:
        refuse(options, ["truth", "prediction", "score", "model", "task"], "--correct stands for them all")
        options["task"] = Correctness.task
        options["model" if len(tables) == 1 else "prediction"] = options["correct"]
    roles = _roles(options, tables[0])
    score_of = str(options["score_of"]) if "score_of" in options else None
    prediction, scores, models = (several(options.get(name, ())) for name in ("prediction", "score", "model"))
    hints = Hints(prediction, scores, score_of, () if roles.only else models, *_quantiles(options))
    if known is not None:
        roles = _overridden(known, roles, hints)
    tables, roles = in_order_of_roles(tables, roles, hints)
    read = partial(limited()(assemble), tables, hints=hints, album=_album(options.get("images")))
    try:
        dataset = read(roles)
    except AmbiguousError as error:
        raise with_every_doubt(error, roles, read)[0] from None
    if compares:
        dataset = files_as_models(dataset)
    options = _with_costs(options, dataset)
    analysis = Analysis(dataset, _with_objective_of_rule(_view(options, dataset, roles.positive)))
    check_options(options, [analysis.changed(model=name) for name in dataset.models])
    analysis.check_own_slices()
    people_of(analysis).check()
    for text in analysis.view.targets:
        check_target(analysis, Target.parse(text))
    return analysis


def _with_objective_of_rule(view: View) -> View:
    """A rule brings its costs and limits, unless others are stated."""
    if view.rule is None or not view.chosen().keys().isdisjoint(OBJECTIVE_SETTINGS):
        return view
    fitted_under = View.from_text(Rule.from_text(view.rule).settings)
    return replace(view, **{name: getattr(fitted_under, name) for name in OBJECTIVE_SETTINGS})


def _tables(data: Sequence[Any], options: dict[str, Any]) -> list[Table]:
    """The file of answers, the data and the validation rows, in that order."""
    sources = with_arrays(data, options)
    if "truth_file" in options:
        sources.insert(0, options["truth_file"])
    if "tune_on" in options:
        refuse(options, ["split"], "--tune-on says which rows are for validation")
        if len(sources) > 1:
            refuse(options, ["tune_on"], "it needs the truth and every model's output in one file of test rows")
        sources.append(options["tune_on"])
    names = ["data"] if len(sources) == 1 else [f"table {number + 1}" for number in range(len(sources))]
    return [read_table(source, file_options_in(options), name) for source, name in zip(sources, names, strict=True)]


def _quantiles(options: Options) -> tuple[Quantiles, float | None]:
    """The quantiles that are stated, or else the ends of a band, and the level of a band."""
    out_of_range = "A quantile, and a band's level, lie between 0 and 1, as in 0.9."
    try:
        quantiles = tuple((float(level), str(name)) for level, name in dict(options.get("quantile", {})).items())
    except ValueError:
        raise InputError(out_of_range) from None
    levels = [level for level, _ in quantiles]
    if "level" in options:
        levels.append(options["level"])
    if not all(0 < level < 1 for level in levels):
        raise InputError(out_of_range)
    ends = options.keys() & {"lower", "upper"}
    if len(ends) == 1:
        refuse(options, list(ends), "a band needs both its ends (--lower and --upper)")
    if quantiles:
        refuse(options, ["lower", "upper", "level"], "the quantiles (--quantile) give the band")
    elif ends:
        usual = PROPHETS_LEVEL if options["lower"] == f"{PROPHETS}_lower" else UNKNOWN_LEVEL
        quantiles = band_ends(options.get("level", usual), options["lower"], options["upper"])
    return quantiles, options.get("level")


def _with_costs(options: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """With the matrix of costs read. For two classes, it comes to the costs of a false alarm and of a miss."""
    if "costs" not in options:
        return options
    rows, matrix = dataset.model(None), read_costs(options["costs"])
    if not isinstance(rows, Binary):
        return options | {"costs": matrix}
    refuse(options, ["cost_fp", "cost_fn"], "the matrix (--costs) gives them")
    costs = Prices(matrix=matrix).between(rows.classes)
    if costs.diagonal().any():
        raise InputError(
            "In a binary task, a right answer must cost 0. Subtract that cost from each row of the matrix."
        )
    others = {name: value for name, value in options.items() if name != "costs"}
    return others | {"cost_fp": float(costs[0, 1]), "cost_fn": float(costs[1, 0])}


def _view(options: Options, dataset: Dataset, positive: str | None) -> View:
    """The settings among the options, with the names in them spelled as the files do."""
    view, rows = View.from_options(options), dataset.model(None)
    ignored = _other_columns(dataset, view.ignored, "--ignore")
    included = _other_columns(dataset, view.included, "--include")
    if both := [name for name in included if name in ignored]:
        raise InputError(f"{listed(both)} cannot be both left out (--ignore) and searched (--include).")
    slices = [Condition.parse(text, dataset.table) for text in view.slices]
    _other_columns(dataset, [condition.column for condition in slices], "--slice")
    return replace(
        view,
        positive=None if isinstance(rows, Binary) else positive,  # a binary file was read with it already
        thresholds=tuple(_threshold(dataset, name, value) for _, name, value in view.thresholds),
        targets=tuple(str(Target.parse(text)) for text in view.targets),
        names=tuple((find_class(label, rows.classes), name) for label, name in view.names),
        by=view.by and dataset.table[view.by].name,
        labels=tuple((_labelled(dataset, name), words) for name, words in view.labels),
        protected=view.protected
        if view.protected == (NONE,)
        else _other_columns(dataset, view.protected, "--protected"),
        reference=tuple((dataset.table[name].name, group) for name, group in view.reference),
        favourable=None if view.favourable is None else find_class(str(view.favourable), rows.classes),
        ignored=ignored,
        included=included,
        slices=tuple(map(str, slices)),
    )


def _labelled(dataset: Dataset, name: str) -> str:
    if name in dataset.models and len(dataset.models) > 1:
        raise InputError(f"{quoted(name)} is a model. Give it a name with --model 'NAME={name}'.")
    return dataset.table[name].name


def _other_columns(dataset: Dataset, names: Sequence[str], flag: str) -> tuple[str, ...]:
    columns = tuple(column.name for column in columns_named(dataset.table, names))
    if with_roles := [name for name in columns if name not in dataset.other_columns]:
        raise InputError(f"{flag} cannot be used for {listed(with_roles)}: only columns without a role can be named.")
    return columns


def _overridden(known: Roles, stated: Roles, hints: Hints) -> Roles:
    """The known roles, with each that is stated in its place. The layout of the files is always the stated one."""
    layout = ("stacked", "tune_on", "truth_apart")
    changes = {name: value for name, value in vars(stated).items() if value or name in layout}
    if hints != Hints():  # they name other models
        known = replace(known, models=())
    return replace(known, **changes)


def _album(images: Album | str | Path | None) -> Album | None:
    if images is None or isinstance(images, Album):
        return images
    path = Path(images).expanduser()
    return Album.of_folder(path) if path.is_dir() else Album.of_zip(Source.from_path(path).open)


def _roles(options: Options, table: Table) -> Roles:
    stated: dict[str, Any] = {name: several(options[name]) for name in _LIST_ROLES if name in options}
    stated |= {name: options[name] for name in _PLAIN_ROLES if name in options}
    season = options.get("season", 1)
    if not isinstance(season, int) or season < 1:
        raise InputError("The season is a whole number of steps, 1 or more.")
    if "order" in options:
        order = options["order"]
        classes = order.split(",") if isinstance(order, str) else several(order)
        stated["order"] = tuple(map(str.strip, classes))
        if stated["order"] != (NONE,):
            stated.setdefault("task", Multiclass.task)

    model_columns = [column.name for column in table if MODEL_HEADERS.fullmatch(" ".join(profile(column).words))]
    if _filters_or_groups_by(model_columns, options):
        stated.setdefault("model_by", NONE)  # it is wanted as a plain column
    is_long = stated["model_by"] != NONE if "model_by" in stated else bool(model_columns)
    models = several(options.get("model", ()))
    if is_long and models and all(table.get(name) is None and "=" not in name and "*" not in name for name in models):
        stated["only"] = models  # they are values of that column, and not columns
    return Roles(
        stacked=2 if "tune_on" in options else 0,
        tune_on="tune_on" in options,
        truth_apart="truth_file" in options,
        positive=str(options["positive"]) if "positive" in options else None,
        label_map=tuple((str(old), str(new)) for old, new in dict(options.get("map", {})).items()),
        **stated,
    )


def _filters_or_groups_by(columns: list[str], options: Options) -> bool:
    texts = [*several(options.get("where", ())), *several(options.get("by", ()))]
    return any(re.match(rf"(?i)\s*{re.escape(name)}\s*($|[=!<>~])", text) for name in columns for text in texts)


def _threshold(dataset: Dataset, name: str, value: float) -> tuple[str, str, float]:
    """`name` is a model's, a class's or ANY."""
    if name == ANY or name in dataset.models:
        return name, ANY, value
    return ANY, find_class(name, dataset.model(None).classes), value


@limited()
def in_order_of_roles(tables: list[Table], roles: Roles, hints: Hints) -> tuple[list[Table], Roles]:
    """Files with different rows are stacked. Otherwise the one that holds only the answers moves to the front."""
    are_tallies = len(tables) > 1 and all(table.roles for table in tables)
    if not roles.stacked and (are_tallies or hold_different_rows(tables, roles, hints)):
        return tables, replace(roles, stacked=len(tables))
    if len(tables) == 1 or roles.stacked or roles.truth_apart or is_graded(tables, roles):
        return tables, roles
    place = answers_file(tables, roles.truth)
    if place is None:
        return tables, roles
    return [tables[place], *tables[:place], *tables[place + 1 :]], replace(roles, truth_apart=True)
