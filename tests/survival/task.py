"""The time until an event, which for some rows had not come when watching stopped."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from evalcore.tasks.predictions import Predictions
from evalcore.tasks.row_set import read_from


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Predictions):
    task = "survival"
    truth_holds = "numbers"

    censored: np.ndarray = field(metadata=read_from("censored", holds="flags"))

    def describe(self):
        return "survival times"

    def leading_metrics(self):
        return ["hinge_mae"]

    def row_errors(self, predicted):
        """On a censored row, only a time that is too short is known to be wrong."""
        shortfall = self.truth - predicted
        return np.where(self.censored, np.maximum(shortfall, 0), np.abs(shortfall))

    def pooled(self, groups):
        return {
            "truth": groups.score(self.truth),
            "predicted": groups.score(self.predicted),
            "censored": groups.flag(self.censored),
        }

    def worst_outputs(self, which, rival):
        return {"predicted": np.where(which, 0, self.predicted)}

    def answer_columns(self, decisions, picked):
        return super().answer_columns(decisions, picked) | {"Censored": pa.array(self.censored[picked])}
