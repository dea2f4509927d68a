"""Simulated test sets. A world draws a truth, and the answers of any number of equally good models."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit, logit, softmax

from evalcore.data.roles import Roles
from evalcore.dataset import Dataset
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions
from evalcore.tables.table import Table
from evalcore.tasks.binary import Binary
from evalcore.tasks.forecast import Forecast
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.multilabel import Multilabel
from evalcore.tasks.ordinal import Ordinal
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression
from evalcore.util.arrays import Floats
from evalcore.util.label_sets import LabelSets

World = Callable[[Generator, int, int], list[Predictions]]
NO_TABLE = Table("simulated", ())
FEWEST_POSITIVES = 20


def _noises(rng: Generator, shape: tuple[int, ...], models: int) -> Floats:
    """Standard normal errors, half of whose variance the models share."""
    return (rng.standard_normal(shape) + rng.standard_normal((models, *shape))) / np.sqrt(2)


def _probability(truth: Any, noise: Floats, gap: Any, rate: Any) -> Floats:
    """The calibrated score of a model that sets the classes `gap` standard deviations apart."""
    return expit(gap * (noise + gap * (truth - 0.5)) + logit(rate))


def _names(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def binary(rate: float, gap: float, blind: float = 0) -> World:
    """The share `blind` of the positives looks like negatives. Files with too few positives are drawn again."""

    def draw(rng: Generator, rows: int, models: int) -> list[Predictions]:
        truth = np.zeros(rows, np.int8)
        while truth.sum() < FEWEST_POSITIVES:
            truth = (rng.random(rows) < rate).view(np.int8)
        seen = truth * (rng.random(rows) >= blind) if blind else truth
        scores = _probability(seen, _noises(rng, (rows,), models), gap, rate)
        return [Binary("", NO_TABLE, truth, classes=_names(2), scores={1: score}) for score in scores]

    return draw


def multiclass(shares: list[float], gap: float) -> World:
    def draw(rng: Generator, rows: int, models: int) -> list[Predictions]:
        size = len(shares)
        truth = rng.choice(size, rows, p=shares)
        evidence = _noises(rng, (size, rows), models) + gap * (np.arange(size)[:, None] == truth)
        scores = softmax(gap * evidence + np.log(shares)[:, None], axis=1)
        return [
            Multiclass("", NO_TABLE, truth, score.argmax(axis=0), classes=_names(size), scores=dict(enumerate(score)))
            for score in scores
        ]

    return draw


def multilabel(rates: list[float], gap: float) -> World:
    def draw(rng: Generator, rows: int, models: int) -> list[Predictions]:
        size, rate = len(rates), np.array(rates)[:, None]
        truth = np.where(rng.random(rows) < 0.3, rng.random(rows), rng.random((size, rows))) < rate  # labels cluster
        scores = _probability(truth, _noises(rng, (size, rows), models), gap, rate)
        return [
            Multilabel("", NO_TABLE, LabelSets.of_flags(truth.T), classes=_names(size), scores=dict(enumerate(score)))
            for score in scores
        ]

    return draw


def regression(degrees: float | None = None) -> World:
    """Errors are normal, or follow Student's t with these degrees of freedom."""

    def draw(rng: Generator, rows: int, models: int) -> list[Predictions]:
        truth = 20 + rng.gamma(9, 3, rows)
        errors = _noises(rng, (rows,), models)
        if degrees is not None:
            errors /= np.sqrt(rng.chisquare(degrees, rows) / degrees)
        return [Regression("", NO_TABLE, truth, truth + 0.5 + 3 * error) for error in errors]

    return draw


def weighted(world: World) -> World:
    def draw(rng: Generator, rows: int, models: int) -> list[Predictions]:
        weights = rng.lognormal(0, 0.6, rows)
        return [replace(model, weights=weights) for model in world(rng, rows, models)]

    return draw


def in_units(make: Callable[..., World], *arguments: Any) -> World:
    """Draws that many units of 1 to 20 rows. A unit's rows share half of each error's variance, and often a truth."""

    def draw(rng: Generator, units: int, models: int) -> list[Predictions]:
        unit = np.repeat(np.arange(units), rng.integers(1, 21, units))
        found = make(*arguments)(_UnitDraws(rng, unit), len(unit), models)
        return [replace(model, units=unit) for model in found]

    return draw


class _UnitDraws:
    """A generator whose draws along the last axis are alike within a unit."""

    def __init__(self, rng: Generator, unit: Any) -> None:
        self._rng, self._unit = rng, unit

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rng, name)

    def standard_normal(self, shape: tuple[int, ...]) -> Floats:
        own, shared = self._rng.standard_normal((2, *shape))
        return (own + shared[..., self._unit]) / np.sqrt(2)

    def random(self, shape: Any) -> Floats:
        own, shared = self._rng.random(shape), self._rng.random(shape)
        return np.where(self._rng.random(shape) < 0.7, shared[..., self._unit], own)

    def choice(self, size: int, rows: int, p: list[float]) -> Any:
        return np.searchsorted(np.cumsum(p)[:-1], self.random(rows))


def dataset(models: list[Predictions], columns: dict[str, Any] | None = None) -> Dataset:
    table = read_table(columns or {"row": np.arange(len(models[0]))}, FileOptions(), "simulated")
    named = {f"m{n}": replace(model, name=f"m{n}", table=table) for n, model in enumerate(models)}
    return Dataset(table, named, Roles(task=models[0].task), frozenset(), "")


WORLDS: dict[str, World] = {
    "binary, weak, balanced": binary(0.5, 0.8),
    "binary, weak, 14% positive": binary(0.14, 1.2),
    "binary, strong, balanced": binary(0.5, 2.8),
    "binary, strong, 14% positive": binary(0.14, 2.8),
    "binary, strong, blind to a tenth": binary(0.2, 3.5, blind=0.1),
    "binary, weighted": weighted(binary(0.3, 1.6)),
    "3 classes": multiclass([0.55, 0.3, 0.15], 1.5),
    "10 classes": multiclass([0.1] * 10, 2.5),
    "3 classes, weighted": weighted(multiclass([0.5, 0.3, 0.2], 2)),
    "4 labels": multilabel([0.5, 0.3, 0.2, 0.15], 2),
    "regression, normal": regression(),
    "regression, weighted": weighted(regression()),
    "regression, t(5)": regression(5),
    "regression, t(3)": regression(3),
}
# Only a large file has 20 rows in each of these classes.
LARGE_ONLY = {"binary, 0.6% positive": binary(0.006, 2.8), "100 classes": multiclass([0.01] * 100, 3)}
UNIT_WORLDS = {
    "binary, weak, balanced": in_units(binary, 0.5, 0.8),
    "binary, 25% positive": in_units(binary, 0.25, 1.6),
    "binary, strong": in_units(binary, 0.4, 2.8),
    "3 classes": in_units(multiclass, [0.5, 0.3, 0.2], 1.5),
    "4 labels": in_units(multilabel, [0.5, 0.3, 0.2, 0.15], 2),
    "regression": in_units(regression),
}


def ordinal(rng: Generator, rows: int, models: int) -> list[Predictions]:
    level = rng.normal(size=rows)
    truth, *said = (
        np.digitize(level + 0.7 * noise, [-1.2, -0.4, 0.4, 1.2]) for noise in (0, *_noises(rng, (rows,), models))
    )
    return [Ordinal("", NO_TABLE, truth, answers, classes=_names(5)) for answers in said]


def forecast(correlation: float | None = None) -> World:
    """With a `correlation`, the rows are steps in time, and each error has so much of the one before."""

    def draw(rng: Generator, rows: int, models: int) -> list[Predictions]:
        errors, last = _noises(rng, (rows + 50,), models), correlation or 0
        errors = 5 * lfilter([np.sqrt(1 - last**2)], [1, -last], errors)[:, 50:]
        truth = 100 + rng.normal(0, 10, rows)
        timed = {"naive": truth + rng.normal(0, 8, rows), "steps": None if correlation is None else np.arange(rows)}
        return [
            Forecast("", NO_TABLE, truth, point, quantiles={0.1: point - 6, 0.5: point, 0.9: point + 6}, **timed)
            for point in truth + errors
        ]

    return draw
