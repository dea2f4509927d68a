"""Only whether each answer was right."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.tasks.classification import Classification
from evalcore.tasks.predictions import Decisions
from evalcore.util.arrays import Floats, Ints


class Correctness(Classification):
    """There is one class, “right”, and one other answer, “wrong”."""

    task = "correctness"
    truth_holds = "nothing"
    overview = ("correctness_opening", "cards")
    has_baseline = False
    truth: Ints
    predicted: Ints

    def describe(self) -> str:
        return "right or wrong"

    @property
    def listed_classes(self) -> list[str]:
        return []

    def leading_metrics(self) -> list[str]:
        return ["accuracy"]

    def verdict_metric(self) -> str:
        return "accuracy"

    def shown_score(self, label: int | None = None) -> None:
        return None

    def severity(self, decisions: Decisions, picked: Ints) -> Floats:
        return np.zeros(len(picked))

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return {"Outcome": self._texts(decisions.predicted[picked])}

    def nearness(self, decisions: Decisions, row: int) -> None:
        return None

    def as_truth(self, answer: Any, known: Collection[str]) -> None:
        return None
