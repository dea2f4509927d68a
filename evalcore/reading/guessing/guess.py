"""Completes what the user has said about the columns, or asks."""

import fnmatch
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

import pyarrow.compute as pc

from evalcore.data.roles import NONE, Model, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.guessing.models import ModelOutputs, Output, as_output, guess_models
from evalcore.reading.guessing.quantiles import Family, Quantiles, families
from evalcore.reading.guessing.target import TruthColumns, is_close
from evalcore.reading.guessing.truth import Candidate, either, truth_candidates
from evalcore.reading.joining import Aligned, stem
from evalcore.reading.labels.class_columns import Pattern
from evalcore.reading.labels.codebook import without_missing
from evalcore.tables.column import Column
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.tables.table import Table, folded
from evalcore.tables.vocabulary import ANSWER_FILE_WORDS, CORRECT_WORDS, OUTPUT_ROLES, words
from evalcore.tasks.correctness import Correctness
from evalcore.tasks.regression import Regression
from evalcore.util.wording import listed, quoted

MOST_MODELS = 200
_WEIGHT_OF_A_FIT = 30  # on the scale of Candidate.weight: what a truth loses when no model fits it
_IGNORED = "-100"  # PyTorch's default ignore_index
# The ignore label is looked for only among class numbers, which are few and short.
_MOST_CLASS_NUMBERS = 200
_MOST_CLASS_DIGITS = 3
_TRUTH_ROLES = frozenset({"truth", "label"})


class NoModelError(AmbiguousError):
    """No column fits this truth as a model's output."""


@dataclass(frozen=True)
class Hints:
    """Model columns as the user names them, for whichever files have them. A model is `COL` or `NAME=COL,COL`."""

    prediction: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    score_of: str | None = None
    models: tuple[str, ...] = ()
    quantiles: Quantiles = ()
    level: float | None = None


def columns_named(table: Table, names: Sequence[str]) -> list[Column]:
    """The columns for these names, in which `*` stands for any text."""
    columns: list[Column] = []
    for name in names:
        matching = []
        if "*" in name:
            pattern = name.replace("[", "[[]")  # a bracket stands for itself
            matching = [column for column in table if fnmatch.fnmatchcase(column.name, pattern)]
        if matching and table.get(name) is None:
            columns += matching
        else:
            columns.append(table[name])
    return list(dict.fromkeys(columns))


def answers_file(tables: Sequence[Table], truth: Sequence[str]) -> int | None:
    """Which of several files holds only the answers; None if the first holds both answers and a model."""
    roles_by_file = [{profile(column).role for column in table} for table in tables]
    has_output = [bool(roles & {"prediction", "score"}) for roles in roles_by_file]
    has_truth = [bool(roles & _TRUTH_ROLES) for roles in roles_by_file]
    named_as_answers = [place for place, table in enumerate(tables) if ANSWER_FILE_WORDS & set(words(stem(table)))]
    without_output = [place for place in range(len(tables)) if not has_output[place]]
    for candidates in (without_output, [place for place in named_as_answers if place in without_output]):
        if len(candidates) != 1:
            continue
        place = candidates[0]
        if len(tables) == 2 or place in named_as_answers or has_truth[place]:
            return place
    if len(named_as_answers) == 1 and not any(has_truth):
        return named_as_answers[0]
    if (has_output[0] and has_truth[0]) or (truth and tables[0].get(truth[0]) is not None):
        return None
    raise AmbiguousError(
        f"Which of {listed(table.name for table in tables)} holds the right answers? Name it.", truth_file=()
    )


def best_reading(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles:
    """`roles` with the truth and every file's models filled in.

    A candidate for the truth is weighed with the models that it leads to. Two readings that come close are a question.
    """
    if roles.task == Correctness.task:
        return _as_graded(files, roles, hints)
    if roles.task is None and roles.truth in ((), ("y",)) and _is_nixtlas(files[0].table):
        roles = replace(roles, task=Regression.task, truth=("y",))  # even if the truth holds a few whole counts
    if (as_forecast := _with_quantiles(files, roles, hints)) is not None:
        return as_forecast
    try:
        return _weighed(files, roles, hints)
    except AmbiguousError:
        has_user_chosen = roles.task or roles.truth or roles.models or hints != Hints()
        if has_user_chosen or not all(_grades(file.table) for file in files):
            raise
    return _as_graded(files, replace(roles, task=Correctness.task), hints)


def _is_nixtlas(table: Table) -> bool:
    return {"unique_id", "ds", "y"} <= set(table.names) and table["y"].kind == "number"


def _with_quantiles(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles | None:
    """The reading in which quantiles and bands belong to a model, and are neither rivals nor the truth."""
    is_stated = bool(hints.quantiles)
    are_models_settled = len({model.file for model in roles.models}) + roles.truth_apart == len(files)
    if not is_stated and (roles.task not in (None, Regression.task) or are_models_settled):
        return None
    families_by_file = [families(file.table, hints.level) for file in files]
    if is_stated:
        families_by_file = [[_stated_family(files[-1].table, hints.quantiles)] for _ in files]
    all_families = [family for in_file in families_by_file for family in in_file]
    if not all_families:
        return None

    # The truth and the point forecasts are guessed as in any regression, with the quantiles out of sight.
    named_by_user = {*hints.prediction, *hints.models, *roles.truth}
    hidden = {name for family in all_families for name in family.others} - named_by_user
    narrowed = [_without_columns(file, hidden) for file in files]
    points = tuple(dict.fromkeys(str(family.point) for family in all_families if family.is_model))
    may_guess_models = not (hints.prediction or hints.scores or hints.models)
    as_regression = replace(roles, task=Regression.task)
    try:
        if may_guess_models and points:
            if not roles.truth and not roles.truth_apart:
                as_regression = replace(as_regression, truth=_truth_beside(narrowed, as_regression, points))
            hints = Hints(prediction=points) if len(points) == 1 else Hints(models=points)
        reading = _weighed(narrowed, as_regression, hints)
    except InputError:
        if is_stated:
            raise
        return None
    truth = narrowed[0].table[reading.truth[0]]
    if not is_stated and (truth.kind != "number" or (roles.task is None and len(profile(truth).labels) <= 2)):
        return None

    models = list(reading.models)
    if may_guess_models and not is_stated:
        models += _rivals_without_bands(narrowed, replace(as_regression, truth=reading.truth), reading.models)
    models = _with_own_quantiles(models, files, families_by_file, is_stated=is_stated)
    if not any(model.quantiles for model in models):
        return None
    return replace(reading, models=_uniquely_named(models, narrowed))


def _stated_family(table: Table, stated: Quantiles) -> Family:
    """The quantiles that the user has named. The only one, or else the median, is the point forecast."""
    quantiles = tuple((level, table[name].name) for level, name in sorted(stated))
    point = quantiles[0][1] if len(quantiles) == 1 else dict(quantiles).get(0.5)
    return Family(point, quantiles, is_model=point is not None)


def _without_columns(file: Aligned, names: set[str]) -> Aligned:
    columns = tuple(column for column in file.table if column.name not in names)
    return replace(file, table=replace(file.table, columns=columns))


def _rivals_without_bands(files: Sequence[Aligned], roles: Roles, models: Sequence[Model]) -> list[Model]:
    """The further models that guessing finds when it is not pointed to the point forecasts."""
    try:
        guessed = _weighed(files, roles, Hints()).models
    except InputError:
        return []
    taken = {(model.file, model.prediction) for model in models}
    return [rival for rival in guessed if rival.prediction and (rival.file, rival.prediction) not in taken]


def _with_own_quantiles(
    models: list[Model], files: Sequence[Aligned], families_by_file: list[list[Family]], *, is_stated: bool
) -> list[Model]:
    """A family belongs to the model that is its point forecast, or else to its file's only model."""
    models_in_file = Counter(model.file for model in models)

    def quantiles_of(model: Model) -> Quantiles:
        if model.quantiles:
            return model.quantiles
        is_alone = models_in_file[model.file] == 1
        for family in families_by_file[model.file]:
            if (family.point,) == model.prediction:
                return family.quantiles
            if is_alone and (is_stated or family.lies_round(files[model.file].table, model.prediction)):
                return family.quantiles
        return model.quantiles

    return [replace(model, quantiles=quantiles_of(model)) for model in models]


def _truth_beside(files: Sequence[Aligned], roles: Roles, points: tuple[str, ...]) -> tuple[str, ...]:
    """The truth for these point forecasts: by its name, or else the only other column that the first one follows."""
    with suppress(AmbiguousError):
        best = next(truth_of(files, roles, Hints(prediction=points)))
        if not best.doubt:
            return tuple(column.name for column in best.columns)
    table = files[0].table
    close = [c.name for c in table if c.name not in points and c.kind == "number" and is_close(c, table[points[0]])]
    return tuple(close) if len(close) == 1 else ()


def is_graded(tables: Sequence[Table], roles: Roles) -> bool:
    """Whether every file says which rows were right, and so none need hold the answers."""
    return roles.task == Correctness.task or (not roles.truth and all(map(_grades, tables)))


def _grades(table: Table) -> list[Column]:
    """The columns that say whether each row was right, such as is_correct."""
    return [c for c in table if not CORRECT_WORDS.isdisjoint(profile(c).words) and profile(c).holds_flags]


def _as_graded(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles:
    models = list(roles.models)
    for number, file in enumerate(files):
        if number not in {model.file for model in roles.models}:
            columns = columns_named(file.table, (*hints.prediction, *hints.models)) or _grades(file.table)
            models += [Model("", number, (column.name,)) for column in columns]
    if not models:
        raise AmbiguousError("No column clearly says whether each row was right. Choose it.", correct=())
    return replace(roles, truth=(), models=_uniquely_named(models, files))


def _weighed(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles:
    """The reading under the best candidate for the truth. If no model fits it but one fits a runner-up, it asks."""
    candidates = truth_of(files, roles, hints)
    best = next(candidates)
    try:
        return _reading(files, roles, hints, best)
    except NoModelError:
        runners_up = takewhile(lambda candidate: candidate.weight >= best.weight - _WEIGHT_OF_A_FIT, candidates)
        rival = next((candidate for candidate in runners_up if _can_be_read(files, roles, hints, candidate)), None)
        if rival is None:
            raise
    raise _truth_question(either([*best.columns, *rival.columns]))


def _can_be_read(files: Sequence[Aligned], roles: Roles, hints: Hints, candidate: Candidate) -> bool:
    try:
        _reading(files, roles, hints, candidate)
    except AmbiguousError:
        return False
    return True


def _truth_question(doubt: str) -> AmbiguousError:
    return AmbiguousError(f"{doubt} Choose the column with the right answers.", truth=())


def truth_of(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Iterator[Candidate]:
    """The candidates for the truth, the best first. There is always at least one."""
    table = files[0].table
    if roles.truth:
        return iter([Candidate(columns_named(table, roles.truth))])
    hinted = [] if roles.truth_apart else _hinted_columns(table, hints)
    free = [without_missing(c, roles.missing) for c in _free_columns(files, 0, roles) if c not in hinted]
    if roles.truth_apart:
        return _truth_in_answers_file(free, _free_columns(files, 1, roles), roles)
    return truth_candidates(free, hinted, apart=False)


def _truth_in_answers_file(free: list[Column], submission: list[Column], roles: Roles) -> Iterator[Candidate]:
    """`free` are the unused columns of the file of answers, and `submission` those of the first model's file."""
    outputs = [column for column in submission if profile(column).role in OUTPUT_ROLES]
    if outputs and any(profile(column).role in _TRUTH_ROLES for column in free):
        return truth_candidates(free, outputs, apart=True)
    # The answers often have the same header in both files. A column that is equal in both is an input.
    submitted = {folded(c.header): c for c in outputs or submission if not profile(c).is_bookkeeping}
    shared = [column for column in free if folded(column.header) in submitted]
    differing = [c for c in shared if not pc.all(pc.equal(c.texts, submitted[folded(c.header)].texts)).as_py()]
    if not differing or len(shared) == 1 or not all(profile(c).holds_flags for c in shared):
        return truth_candidates(differing or free, outputs, apart=True)
    if len(differing) == 1 and roles.task != "multilabel":
        return iter([Candidate(differing, f"The truth could be {quoted(differing[0].name)} alone, or several labels.")])
    return iter([Candidate(shared)])


def _reading(files: Sequence[Aligned], roles: Roles, hints: Hints, candidate: Candidate) -> Roles:
    """`roles` with this candidate as the truth, and the models that go with it."""
    if candidate.doubt:
        raise _truth_question(candidate.doubt)
    roles = replace(roles, truth=tuple(column.name for column in candidate.columns))
    if _has_ignore_label(candidate.columns, roles):
        roles = replace(roles, missing=(*roles.missing, _IGNORED))
    truth = TruthColumns(candidate.columns, roles.task, roles.missing)
    models = list(roles.models)
    if not roles.label_map:
        models = [_with_scores_as_scores(model, files[model.file].table, truth) for model in models]
    model_files = range(1 if roles.truth_apart else 0, len(files))
    if hints.models and (hints.prediction or hints.scores):
        raise InputError(
            "A model's columns are named twice. Name them in one way only.", model=(), prediction=(), score=()
        )
    if hints.models:
        models += [_named_model(spec, files, model_files, truth, hints) for spec in hints.models]
    else:
        for number in set(model_files) - {model.file for model in models}:
            models += _models_in(files, number, roles, hints, truth)
    if hints.score_of is not None and not any(model.score_of for model in models):
        raise InputError("There is no lone score column, so leave out whose score it is.", score_of=())
    if len(models) > MOST_MODELS:
        raise AmbiguousError(
            f"There are {len(models)} models, and at most {MOST_MODELS} fit. Name those to use.", model=()
        )
    return replace(roles, models=_uniquely_named(models, files))


def _has_ignore_label(truth: Sequence[Column], roles: Roles) -> bool:
    """Beside class numbers, PyTorch's −100 marks a row that has no truth."""
    labels = profile(truth[0]).labels if len(truth) == 1 and roles.task != "regression" else set()
    are_classes = 1 < len(labels) <= _MOST_CLASS_NUMBERS and all(
        label.isdecimal() and len(label) <= _MOST_CLASS_DIGITS for label in labels - {_IGNORED}
    )
    return _IGNORED in labels and are_classes and _IGNORED not in (*roles.keep, *roles.missing)


def _with_scores_as_scores(model: Model, table: Table, truth: TruthColumns) -> Model:
    """A probability that was chosen as the prediction is a score, unless each of its values is meant as a class."""
    columns = [table[name] for name in model.prediction]
    if not columns or (truth.task == "multiclass" and len(columns) == 1):
        return model
    if as_output(columns, truth).is_answer or columns[0].is_whole:
        return model
    if model.scores not in ((), model.prediction):
        raise AmbiguousError(
            f"{quoted(columns[0].name)} holds scores, not the classes of the truth. Choose it as the score, "
            "or choose another prediction.",
            score=(),
        )
    return replace(model, prediction=(), scores=model.prediction)


def _hinted_columns(table: Table, hints: Hints) -> list[Column]:
    named = [table.get(name) for name in hints.models]
    return [*columns_named(table, (*hints.prediction, *hints.scores)), *filter(None, named)]


def _free_columns(files: Sequence[Aligned], number: int, roles: Roles) -> list[Column]:
    """A file's columns that have no role yet, and are not what the files are joined on."""
    table = files[number].table
    if number == 0:
        keys = [left for file in files for left, _ in file.keys if table.get(left) is not None]
        names = (*roles.truth, *keys, roles.weight, roles.count)
        taken = {table[name].name for name in names if name and name != NONE}
    else:
        taken = {right for _, right in files[number].keys}
    return [column for column in table if not isinstance(column, OpaqueColumn) and column.name not in taken]


def _models_in(files: Sequence[Aligned], number: int, roles: Roles, hints: Hints, truth: TruthColumns) -> list[Model]:
    table = files[number].table
    answers, scores = columns_named(table, hints.prediction), columns_named(table, hints.scores)
    stated = _stated_outputs(answers, scores)
    is_score = answers and not scores and not as_output(answers, truth).is_answer
    if is_score and (roles.task != "multiclass" or len(answers) > 1):
        stated = ModelOutputs(None, as_output(answers, truth))
    free = [column for column in _free_columns(files, number, roles) if column not in (*answers, *scores)]
    models = [stated] if stated.answers and stated.scores else guess_models(free, truth, stated)
    if not models:
        raise NoModelError(
            f"No column is clearly the model's output among {listed(column.name for column in table)}. "
            "Choose its answers, its scores or both.",
            prediction=(),
            score=(),
        )
    return [_model(outputs, number, hints) for outputs in models]


def _stated_outputs(answers: list[Column], scores: list[Column]) -> ModelOutputs:
    def output(columns: list[Column], is_answer: bool) -> Output | None:
        if not columns:
            return None
        tag = profile(columns[0]).rest if len(columns) == 1 else ()
        return Output(tuple(columns), is_answer, tag)

    return ModelOutputs(output(answers, is_answer=True), output(scores, is_answer=False))


def _model(outputs: ModelOutputs, file: int, hints: Hints, name: str = "") -> Model:
    answers = outputs.answers.names if outputs.answers else ()
    scores = outputs.scores.names if outputs.scores else ()
    score_of = None
    if outputs.scores and len(scores) == 1:
        score_of = hints.score_of or outputs.scores.score_of
    return Model(name, file, answers, scores, score_of)


def _named_model(spec: str, files: Sequence[Aligned], model_files: range, truth: TruthColumns, hints: Hints) -> Model:
    """The model `COL` or `NAME=COL,COL`, in the first file that has its columns."""
    error = InputError(f"There is no column {quoted(spec)}.")
    for number in model_files:
        table = files[number].table
        # A column's own name may hold an equals sign or a comma.
        name, column_list = "", spec
        if table.get(spec) is None:
            name, _, column_list = spec.rpartition("=")
        column_names = column_list.split(",") if table.get(column_list) is None else [column_list]
        try:
            columns = columns_named(table, column_names)
        except InputError as fault:
            error = fault
            continue
        outputs = [as_output([column], truth) for column in columns]
        if truth.is_multilabel and len(columns) > 1:
            outputs = [as_output(columns, truth)]
        answers = [column for output in outputs if output.is_answer for column in output.columns]
        scores = [column for output in outputs if not output.is_answer for column in output.columns]
        return _model(_stated_outputs(answers, scores), number, hints, name)
    raise error


def _uniquely_named(models: list[Model], files: Sequence[Aligned]) -> tuple[Model, ...]:
    """A model without a name is called after its file if it is alone there, and otherwise after its columns."""
    models_in_file = Counter(model.file for model in models)
    by_name: dict[str, Model] = {}
    for model in models:
        if model.name:
            name = model.name
        elif len(files) > 1 and models_in_file[model.file] == 1:
            name = stem(files[model.file].table)
        else:
            name = _name_from_columns(model.scores or model.prediction)
        while name in by_name:
            name = f"{name} ({len(by_name) + 1})"
        by_name[name] = replace(model, name=name)
    return tuple(by_name.values())


def _name_from_columns(names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    return Pattern.shared_by(names).before.strip("_.-([ ") or "model"
