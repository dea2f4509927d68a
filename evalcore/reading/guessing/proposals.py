"""The models that go with one truth: those that the user has named, or else those that are guessed."""

import fnmatch
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalcore.data.roles import MOST_MODELS, NONE, Model, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.guessing.fit import Fit, Level, answer_fit, score_fit
from evalcore.reading.guessing.models import ModelOutputs, guess_models
from evalcore.reading.guessing.output import Output, as_output
from evalcore.reading.guessing.quantiles import Quantiles
from evalcore.reading.guessing.relations import has_error_column
from evalcore.reading.guessing.target import TruthColumns
from evalcore.reading.guessing.truth import Candidate
from evalcore.reading.guessing.unnamed import NoModelError
from evalcore.reading.joining import Aligned, stem
from evalcore.reading.labels.class_columns import Pattern
from evalcore.tables.column import Column
from evalcore.tables.opaque import OpaqueColumn
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.tasks.regression import Regression
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted

_IGNORED = "-100"  # PyTorch's default ignore_index
# The ignore label is looked for only among class numbers, which are few and short.
_MOST_CLASS_NUMBERS = 200
_MOST_CLASS_DIGITS = 3
_FEW_CLASSES = 5  # as in a rating, whose ordered classes also give the distance


@dataclass(frozen=True)
class Hints:
    """Model columns as the user names them, for whichever files have them. A model is `COL` or `NAME=COL,COL`."""

    prediction: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    score_of: str | None = None
    models: tuple[str, ...] = ()
    quantiles: Quantiles = ()
    level: float | None = None


@dataclass(frozen=True)
class Proposal:
    """The models that go with one truth, how well the best of them fits, and its columns. Or else the `problem`."""

    roles: Roles
    truth: TruthColumns
    fit: Fit
    answers: Sequence[Column] = ()
    scores: Sequence[Column] = ()
    problem: InputError | None = None

    @property
    def answers_of_each(self) -> list[tuple[str, ...]]:
        return [model.prediction for model in self.roles.models]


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


def propose(files: Sequence[Aligned], roles: Roles, hints: Hints, candidate: Candidate) -> Proposal:
    """`roles` with this candidate as the truth, and the models that go with it."""
    roles, truth = with_truth(roles, candidate.columns)
    try:
        roles = with_models(files, roles, hints, truth)
        proposals = [_proposal(roles, truth, model, files[model.file].table) for model in roles.models]
        return max(proposals, key=lambda proposal: proposal.fit)
    except NoModelError as error:
        level = Level.RENAMED if error.question.choices("prediction") else Level.UNRELATED
        return Proposal(roles, truth, Fit(level), problem=error)
    except AmbiguousError as error:
        return Proposal(roles, truth, Fit(Level.ALIKE), problem=error)


def _proposal(roles: Roles, truth: TruthColumns, model: Model, table: Table) -> Proposal:
    answers, scores = ([table[name] for name in names] for names in (model.prediction, model.scores))
    if len(truth.columns) > 1 and len(answers or scores) == len(truth.columns):
        fit = Fit(Level.FITS)
    elif len(answers) == 1:
        fit = answer_fit(truth, answers[0])
    elif truth.is_quantity and len(scores) == 1:
        fit = answer_fit(truth, scores[0])
    else:
        fit = score_fit(truth, answers or scores) if answers or scores else Fit(Level.UNRELATED)
    return Proposal(roles, truth, fit, answers, scores)


def with_truth(roles: Roles, columns: Sequence[Column]) -> tuple[Roles, TruthColumns]:
    roles = replace(roles, truth=tuple(column.name for column in columns))
    if _has_ignore_label(columns, roles):
        roles = replace(roles, missing=(*roles.missing, _IGNORED))
    return roles, TruthColumns(columns, roles.task, roles.missing)


def with_models(files: Sequence[Aligned], roles: Roles, hints: Hints, truth: TruthColumns) -> Roles:
    models = list(roles.models)
    if not roles.label_map:
        models = [_with_scores_as_scores(model, files[model.file].table, truth) for model in models]
    model_files = range(1 if roles.truth_apart else 0, len(files))
    if hints.models and (hints.prediction or hints.scores):
        raise InputError(
            message("A model's columns are named twice. Name them in one way only."), model=(), prediction=(), score=()
        )
    if hints.models:
        models += [_named_model(spec, files, model_files, truth, hints) for spec in hints.models]
    else:
        for number in set(model_files) - {model.file for model in models}:
            models += _models_in(files, number, roles, hints, truth)
    if hints.score_of is not None and not any(model.score_of for model in models):
        raise InputError(message("There is no lone score column, so leave out whose score it is."), score_of=())
    if len(models) > MOST_MODELS:
        raise AmbiguousError(
            message(
                "There are {count} models, and at most {most} fit. Name those to use.",
                count=len(models),
                most=MOST_MODELS,
            ),
            model=(),
        )
    if _measures_distance(truth, models, files):
        roles = replace(roles, task=Regression.task)
    return replace(roles, models=uniquely_named(models, files))


def _measures_distance(truth: TruthColumns, models: Sequence[Model], files: Sequence[Aligned]) -> bool:
    """Whole numbers are quantities if the file itself says how far off each answer is."""
    if not models or len(models[0].prediction) != 1 or models[0].scores or not truth.may_be_quantity:
        return False
    table = files[models[0].file].table
    answers = table[models[0].prediction[0]]
    is_measured = len(truth.classes) > _FEW_CLASSES and has_error_column(truth.columns[0], answers, table.columns)
    return is_measured and not truth.is_right_or_wrong(answers)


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
            message(
                "{column} holds scores, not the classes of the truth. Choose it as the score, or choose another "
                "prediction.",
                column=quoted(columns[0].name),
            ),
            score=(),
        )
    return replace(model, prediction=(), scores=model.prediction)


def hinted_columns(table: Table, hints: Hints) -> list[Column]:
    named = [table.get(name) for name in hints.models]
    return [*columns_named(table, (*hints.prediction, *hints.scores)), *filter(None, named)]


def free_columns(files: Sequence[Aligned], number: int, roles: Roles) -> list[Column]:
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
    free = [column for column in free_columns(files, number, roles) if column not in (*answers, *scores)]
    models = [stated] if stated.answers and stated.scores else guess_models(free, truth, stated)
    if not models:
        raise NoModelError(
            message(
                "No column is clearly the model's output among {columns}. Choose its answers, its scores or both.",
                columns=listed(column.name for column in table),
            ),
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
    error = InputError(message("There is no column {name}.", name=quoted(spec)))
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


def uniquely_named(models: list[Model], files: Sequence[Aligned]) -> tuple[Model, ...]:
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
