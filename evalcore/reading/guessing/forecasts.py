"""The reading in which quantiles and bands belong to a model, and are neither rivals nor the truth."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from evalcore.data.roles import Model, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.guessing.objections import is_an_estimate
from evalcore.reading.guessing.proposals import Hints, uniquely_named
from evalcore.reading.guessing.quantiles import Family, Quantiles, families
from evalcore.reading.guessing.target import is_close
from evalcore.reading.guessing.weighing import weighed
from evalcore.reading.joining import Aligned
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.tasks.regression import Regression


def is_nixtlas(table: Table) -> bool:
    return {"unique_id", "ds", "y"} <= set(table.names) and table["y"].kind == "number"


def with_quantiles(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles | None:
    """None if the files have no quantiles."""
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
        reading = weighed(narrowed, as_regression, hints)
    except InputError:
        if is_stated:
            raise
        return None
    truth = narrowed[0].table[reading.truth[0]]
    if not is_stated and (truth.kind != "number" or (roles.task is None and len(profile(truth).labels) <= 2)):
        return None
    if not (is_stated or roles.truth) and is_an_estimate(truth, files[0].table.columns):
        return None

    models = list(reading.models)
    if may_guess_models and not is_stated:
        models += _rivals_without_bands(narrowed, replace(as_regression, truth=reading.truth), reading.models)
    models = _with_own_quantiles(models, files, families_by_file, is_stated=is_stated)
    if not any(model.quantiles for model in models):
        return None
    return replace(reading, models=uniquely_named(models, narrowed))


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
        guessed = weighed(files, roles, Hints()).models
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
    """The truth for these point forecasts: the clear one, or else the only other column that the first one follows."""
    with suppress(AmbiguousError):
        return weighed(files, roles, Hints(models=points)).truth
    table = files[0].table
    close = [c.name for c in table if c.name not in points and c.kind == "number" and is_close(c, table[points[0]])]
    return tuple(close) if len(close) == 1 else ()
