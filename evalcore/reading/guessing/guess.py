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
from evalcore.reading.guessing.models import Output, Pair, as_output, guess_models
from evalcore.reading.guessing.quantiles import Family, Quantiles, families
from evalcore.reading.guessing.target import Target, is_close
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
_WEIGHT_OF_A_FIT = 30
_IGNORED = "-100"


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
    found: list[Column] = []
    for name in names:
        matching = [c for c in table if fnmatch.fnmatchcase(c.name, name.replace("[", "[[]"))] if "*" in name else []
        found += matching if matching and table.get(name) is None else [table[name]]
    return list(dict.fromkeys(found))


def answers_file(tables: Sequence[Table], truth: Sequence[str]) -> int | None:
    """Which of several files holds only the answers; None if the first holds both answers and a model."""
    roles = [{profile(column).role for column in table} for table in tables]
    has_output = [bool(found & {"prediction", "score"}) for found in roles]
    named = [place for place, table in enumerate(tables) if ANSWER_FILE_WORDS & set(words(stem(table)))]
    without_output = [place for place, found in enumerate(has_output) if not found]
    for candidates in (without_output, [place for place in named if place in without_output]):
        if len(candidates) != 1:
            continue
        if len(tables) == 2 or candidates[0] in named or roles[candidates[0]] & {"truth", "label"}:
            return candidates[0]
    if len(named) == 1 and not any(found & {"truth", "label"} for found in roles):
        return named[0]
    if (has_output[0] and roles[0] & {"truth", "label"}) or (truth and tables[0].get(truth[0]) is not None):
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
    if (as_forecast := _with_quantiles(files, roles, hints)) is not None:
        return as_forecast
    try:
        return _weighed(files, roles, hints)
    except AmbiguousError:
        if (
            roles.task
            or roles.truth
            or roles.models
            or hints != Hints()
            or not all(_grades(file.table) for file in files)
        ):
            raise
    return _as_graded(files, replace(roles, task=Correctness.task), hints)


def _with_quantiles(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles | None:
    """The reading in which quantiles and bands belong to a model, and are neither rivals nor the truth."""
    is_stated = bool(hints.quantiles)
    if not is_stated and (
        roles.task not in (None, Regression.task)
        or len({m.file for m in roles.models}) + roles.truth_apart == len(files)
    ):
        return None
    each = [families(file.table, hints.level) for file in files]
    if is_stated:
        stated = tuple((level, files[-1].table[name].name) for level, name in sorted(hints.quantiles))
        point = stated[0][1] if len(stated) == 1 else dict(stated).get(0.5)
        each = [[Family(point, stated, point is not None)]] * len(files)
    if not any(each):
        return None
    named = {*hints.prediction, *hints.models, *roles.truth}
    hidden = {name for found in each for family in found for name in family.others} - named
    whole = [file.table for file in files]
    files = [
        replace(f, table=replace(f.table, columns=tuple(c for c in f.table if c.name not in hidden))) for f in files
    ]
    points = tuple(dict.fromkeys(str(family.point) for found in each for family in found if family.is_model))
    is_open = not (hints.prediction or hints.scores or hints.models)
    asked = replace(roles, task=Regression.task)
    try:
        if is_open and points and not roles.truth and not roles.truth_apart:
            asked = replace(asked, truth=_truth_beside(files, asked, points))
        if is_open and points:
            hints = Hints(prediction=points) if len(points) == 1 else Hints(models=points)
        found = _weighed(files, asked, hints)
    except InputError:
        if is_stated:
            raise
        return None
    truth = files[0].table[found.truth[0]]
    if not is_stated and (truth.kind != "number" or (roles.task is None and len(profile(truth).labels) <= 2)):
        return None
    models = list(found.models)
    with suppress(InputError):  # rivals that have no band
        rivals = _weighed(files, replace(asked, truth=found.truth), Hints()).models if is_open and not is_stated else ()
        models += [
            one
            for one in rivals
            if one.prediction and not any((one.file, one.prediction) == (m.file, m.prediction) for m in models)
        ]

    def own(model: Model) -> Quantiles:
        is_alone = sum(other.file == model.file for other in models) == 1
        for family in () if model.quantiles else each[model.file]:
            if (family.point,) == model.prediction or (
                is_alone and (is_stated or family.lies_round(whole[model.file], model.prediction))
            ):
                return family.quantiles
        return model.quantiles

    models = [replace(model, quantiles=own(model)) for model in models]
    return replace(found, models=_uniquely_named(models, files)) if any(m.quantiles for m in models) else None


def _truth_beside(files: Sequence[Aligned], roles: Roles, points: tuple[str, ...]) -> tuple[str, ...]:
    """By its name, or else the only other column that the forecast follows."""
    with suppress(AmbiguousError):
        if not (first := next(truth_of(files, roles, Hints(prediction=points)))).doubt:
            return tuple(column.name for column in first.columns)
    table = files[0].table
    close = [c.name for c in table if c.name not in points and c.kind == "number" and is_close(c, table[points[0]])]
    return tuple(close) if len(close) == 1 else ()


def is_graded(tables: Sequence[Table], roles: Roles) -> bool:
    """Whether every file says which rows were right, and so none need hold the answers."""
    return roles.task == Correctness.task or (not roles.truth and all(map(_grades, tables)))


def _grades(table: Table) -> list[Column]:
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
    candidates = truth_of(files, roles, hints)
    first = next(candidates)
    try:
        return _reading(files, roles, hints, first)
    except NoModelError:
        # A truth that no model fits has lost its lead over the next candidates.
        for other in takewhile(lambda one: one.weight >= first.weight - _WEIGHT_OF_A_FIT, candidates):
            with suppress(AmbiguousError):
                _reading(files, roles, hints, other)
                break
        else:
            raise
    return _reading(files, roles, hints, replace(first, doubt=either([*first.columns, *other.columns])))


def truth_of(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Iterator[Candidate]:
    table = files[0].table
    if roles.truth:
        return iter([Candidate(columns_named(table, roles.truth))])
    given = [] if roles.truth_apart else _hinted_columns(table, hints)
    free = [without_missing(c, roles.missing) for c in _free_columns(files, 0, roles) if c not in given]
    if not roles.truth_apart:
        return truth_candidates(free, given, apart=False)
    other = _free_columns(files, 1, roles)
    outputs = [column for column in other if profile(column).role in OUTPUT_ROLES]
    if outputs and any(profile(column).role in ("truth", "label") for column in free):
        return truth_candidates(free, outputs, apart=True)
    # A solution heads its answers as the submission heads its own. What both hold alike is an input.
    theirs = {folded(column.header): column for column in outputs or other if not profile(column).is_bookkeeping}
    shared = [column for column in free if folded(column.header) in theirs]
    differing = [c for c in shared if not pc.all(pc.equal(c.texts, theirs[folded(c.header)].texts)).as_py()]
    if not differing or len(shared) == 1 or not all(profile(c).holds_flags for c in shared):
        return truth_candidates(differing or free, outputs, apart=True)
    if len(differing) == 1 and roles.task != "multilabel":
        return iter([Candidate(differing, f"The truth could be {quoted(differing[0].name)} alone, or several labels.")])
    return iter([Candidate(shared)])


def _reading(files: Sequence[Aligned], roles: Roles, hints: Hints, truth: Candidate) -> Roles:
    if truth.doubt:
        raise AmbiguousError(f"{truth.doubt} Choose the column with the right answers.", truth=())
    roles = replace(roles, truth=tuple(column.name for column in truth.columns))
    if _has_ignore_label(truth.columns, roles):
        roles = replace(roles, missing=(*roles.missing, _IGNORED))
    target = Target(truth.columns, roles.task, roles.missing)
    models = [m if roles.label_map else _with_scores_as_scores(m, files[m.file].table, target) for m in roles.models]
    numbers = range(roles.truth_apart, len(files))
    if hints.models and (hints.prediction or hints.scores):
        raise InputError(
            "A model's columns are named twice. Name them in one way only.", model=(), prediction=(), score=()
        )
    if hints.models:
        models += [_named_model(spec, files, numbers, target, hints) for spec in hints.models]
    else:
        for number in set(numbers) - {model.file for model in models}:
            models += _models_in(files, number, roles, hints, target)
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
    are_classes = 1 < len(labels) <= 200 and all(label.isdecimal() and len(label) < 4 for label in labels - {_IGNORED})
    return _IGNORED in labels and are_classes and _IGNORED not in (*roles.keep, *roles.missing)


def _with_scores_as_scores(model: Model, table: Table, target: Target) -> Model:
    """A probability that was chosen as the prediction is a score, unless each of its values is meant as a class."""
    columns = [table[name] for name in model.prediction]
    if not columns or (target.task == "multiclass" and len(columns) == 1):
        return model
    if as_output(columns, target).is_answer or columns[0].is_whole:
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
    table = files[number].table
    plain = [column for column in table if not isinstance(column, OpaqueColumn)]
    if number:
        taken = {right for _, right in files[number].keys}
        return [column for column in plain if column.name not in taken]
    keys = (left for file in files for left, _ in file.keys if table.get(left) is not None)
    taken = {
        table[name].name
        for name in (*roles.truth, *keys, roles.weight, roles.count)
        if name not in (None, NONE) and name
    }
    return [column for column in plain if column.name not in taken]


def _models_in(files: Sequence[Aligned], number: int, roles: Roles, hints: Hints, target: Target) -> list[Model]:
    table = files[number].table
    answers, scores = columns_named(table, hints.prediction), columns_named(table, hints.scores)
    given: Pair = (_given(answers, True), _given(scores, False))
    is_score = answers and not scores and not as_output(answers, target).is_answer
    if is_score and (roles.task != "multiclass" or len(answers) > 1):
        given = (None, as_output(answers, target))
    free = [column for column in _free_columns(files, number, roles) if column not in (*answers, *scores)]
    pairs = [given] if all(given) else guess_models(free, target, given)
    if not pairs:
        raise NoModelError(
            f"No column is clearly the model's output among {listed(column.name for column in table)}. "
            "Choose its answers, its scores or both.",
            prediction=(),
            score=(),
        )
    return [_model(pair, number, hints) for pair in pairs]


def _given(columns: list[Column], is_answer: bool) -> Output | None:
    tag = profile(columns[0]).rest if len(columns) == 1 else ()
    return Output(tuple(columns), is_answer, tag) if columns else None


def _model(pair: Pair, file: int, hints: Hints, name: str = "") -> Model:
    answers, scores = (output.names if output else () for output in pair)
    score_of = hints.score_of or (pair[1].score_of if pair[1] else None)
    return Model(name, file, answers, scores, score_of if len(scores) == 1 else None)


def _named_model(spec: str, files: Sequence[Aligned], numbers: range, target: Target, hints: Hints) -> Model:
    error = InputError(f"There is no column {quoted(spec)}.")
    for number in numbers:
        table = files[number].table
        name, _, names = ("", "", spec) if table.get(spec) is not None else spec.rpartition("=")
        try:
            columns = columns_named(table, [names] if table.get(names) is not None else names.split(","))
        except InputError as fault:
            error = fault
            continue
        outputs = [as_output([column], target) for column in columns]
        if target.is_multilabel and len(columns) > 1:
            outputs = [as_output(columns, target)]
        answers, scores = ([c for o in outputs if o.is_answer == wanted for c in o.columns] for wanted in (True, False))
        return _model((_given(answers, True), _given(scores, False)), number, hints, name)
    raise error


def _uniquely_named(models: list[Model], files: Sequence[Aligned]) -> tuple[Model, ...]:
    in_file = Counter(model.file for model in models)
    named: dict[str, Model] = {}
    for model in models:
        columns = model.scores or model.prediction
        own = columns[0] if len(columns) == 1 else Pattern.shared_by(columns).before.strip("_.-([ ") or "model"
        name = model.name or (stem(files[model.file].table) if len(files) > 1 and in_file[model.file] == 1 else own)
        while name in named:
            name = f"{name} ({len(named) + 1})"
        named[name] = replace(model, name=name)
    return tuple(named.values())
