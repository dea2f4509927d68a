"""Only whether each answer was right."""

import pyarrow as pa

from evalcore.tasks.decisions import Decisions
from evalcore.tasks.discrete import NO_ANSWER, RIGHT, WRONG, Discrete
from evalcore.tasks.predictions import OUTCOME
from evalcore.util.arrays import Ints
from evalcore.util.messages import message


class Correctness(Discrete):
    """There is one class, “right”, and one other answer, “wrong”."""

    task = "correctness"
    truth_holds = "nothing"

    truth: Ints
    predicted: Ints

    def describe(self) -> str:
        return message("right or wrong")

    def leading_metrics(self) -> list[str]:
        return ["accuracy"]

    def own_cells(self) -> dict[str, tuple[str, ...]]:
        return {OUTCOME: (RIGHT, WRONG, NO_ANSWER)}

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        return {OUTCOME: self._texts(decisions.predicted[picked])}
