"""One model under one view. Everything is computed when first asked for."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.analysis.aim import Choice, aim_of, choose
from evalcore.analysis.bands import category_bands
from evalcore.analysis.confidence import top_k_accuracy
from evalcore.analysis.confusion import confusion_dict
from evalcore.analysis.decision import Thresholds, decide, guessing, starts_at_best_f1, thresholds_for
from evalcore.analysis.disclosure import EVERYTHING, Disclosure
from evalcore.analysis.groups import Group, in_reading_order, split_rows
from evalcore.analysis.mistakes import RowFilter, Selection, select
from evalcore.analysis.remarks import remarks
from evalcore.analysis.row_table import as_frame, row_table, verdict_columns
from evalcore.analysis.slices import Slices, weak_slices
from evalcore.analysis.slices.screening import is_id
from evalcore.analysis.steps import MOST_STEPS, coarse_steps, fine_steps, gains_threshold
from evalcore.analysis.sweep import Sweep, cost_columns, outcome, sweep
from evalcore.arrays import Floats
from evalcore.conditions import Condition
from evalcore.dataset import Dataset
from evalcore.errors import InputError, Notice
from evalcore.memo import lazy
from evalcore.metrics.calibration import reliability
from evalcore.metrics.catalogue import find_metric, metrics_for
from evalcore.metrics.estimate import Estimate
from evalcore.metrics.metric import Metric
from evalcore.metrics.summary import Summary
from evalcore.predictions import Predictions
from evalcore.reading.labels import find_class, in_order
from evalcore.view import View
from evalcore.wording import quoted

SLICE_FIELDS = ["description", "columns", "rows", "rate", "rate_elsewhere", "p_adjusted", "kind", "low", "high"]


class Evaluation:
    def __init__(self, dataset: Dataset, view: View, disclosure: Disclosure = EVERYTHING) -> None:
        self.dataset, self.view, self.disclosure = dataset, view, disclosure

    def changed(self, **fields: Any) -> "Evaluation":
        """This evaluation under a view with other settings."""
        return Evaluation(self.dataset, replace(self.view, **fields), self.disclosure)

    @property
    def original(self) -> Predictions:
        return self.dataset.model(self.view.model)

    @lazy
    def whole(self) -> Predictions:
        """The unfiltered rows, with the view's positive class."""
        rows = self.original
        if self.view.positive is None or rows.task == "regression":
            return rows
        return rows.focused(rows.classes.index(find_class(self.view.positive, rows.classes)))

    @lazy
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Condition.parse(text, self.dataset.table) for text in self.view.where)

    @lazy
    def rows(self) -> Predictions:
        rows = self.whole.where(self.conditions)
        self.disclosure.check_size(rows)
        return rows

    @lazy
    def thresholds(self) -> Thresholds:
        return thresholds_for(self.whole, self.view)

    @lazy
    def summary(self) -> Summary:
        return decide(self.rows, self.thresholds)

    @property
    def task(self) -> str:
        return self.whole.task

    @property
    def positive(self) -> str | None:
        return self.whole.classes[1] if self.task == "binary" else None

    @property
    def threshold(self) -> float | None:
        """The one threshold in force. None if the file's predictions stand, or labels have different ones."""
        values = {value for _, value in self.thresholds}
        is_for_all = self.task == "binary" or len(self.thresholds) == len(self.whole.classes)
        return values.pop() if len(values) == 1 and is_for_all else None

    @property
    def is_at_best_f1(self) -> bool:
        """Whether a threshold was picked for the user, because the scores are not probabilities."""
        labels = [self.whole.classes[code] for code, _ in self.thresholds]
        return starts_at_best_f1(self.whole) and any(
            self.view.threshold(self.whole.name, label) is None for label in labels
        )

    @lazy
    def catalogue(self) -> dict[str, Metric]:
        return metrics_for(self.rows, self.view.beta)

    def metric(self, key: str, label: str | None = None) -> Estimate:
        """One metric, over all classes or for the class `label`."""
        metric = find_metric(key, self.catalogue if label is None else self.class_catalogue)
        code = None if label is None else self.rows.classes.index(find_class(label, self.rows.classes))
        return metric.estimate(self.summary, self.view.average, code)

    def baseline(self, key: str) -> float | None:
        """What always guessing the commonest class, or the mean, would score."""
        value = self.catalogue[key].estimate(guessing(self.rows), self.view.average).value
        scale = self.catalogue["mae"].estimate(guessing(self.rows)).value if key == "bias" else 1
        return value if value is None or abs(value) > 1e-12 * (scale or 1) else 0.0  # an exact zero, but for rounding

    @property
    def class_catalogue(self) -> dict[str, Metric]:
        """The metrics of a per-class table. Two classes share one ranking, so it is not repeated for each."""
        return {
            key: metric
            for key, metric in self.catalogue.items()
            if metric.per_class and "multiclass" in metric.tasks
            and (metric.uses_threshold or (self.task != "binary" and self.rows.has_all_scores))
        }  # fmt: skip

    @lazy
    def notices(self) -> list[Notice]:
        found = [*self.original.notices, *remarks(self.summary, self.view.average)]
        if self.is_at_best_f1:
            found.append(
                Notice("The scores are not probabilities, so the threshold starts where F1 is best on these rows.")
            )
        return list(map(self.disclosure.notice, found))

    @property
    def other_columns(self) -> tuple[str, ...]:
        return tuple(filter(self.disclosure.offers, self.dataset.other_columns))

    @property
    def row_columns(self) -> list[str]:
        """The columns that a row may show."""
        self.disclosure.require_rows()
        return self.dataset.table.names if self.disclosure.columns is None else list(self.other_columns)

    @property
    def columns_besides_ids(self) -> list[str]:
        return [name for name in self.other_columns if not is_id(self.dataset.table[name])]

    def common_values(self, column: str, most: int) -> list[str]:
        """A column's commonest values among the rows in view, to filter by."""
        self.disclosure.require_rows()
        return in_reading_order(
            value for value in category_bands(self.rows, self.dataset.table[column], most).values if len(value) <= 200
        )

    def require_binary_scores(self) -> None:
        if self.task in ("multiclass", "multilabel") and self.rows.scores:
            raise InputError(
                f"A threshold is for one class against the rest. Name it, as in --positive {self.rows.classes[0]}."
            )
        if self.task != "binary" or not self.rows.scores:
            raise InputError("A threshold needs a score for the positive class. Add a score column (--score).")

    def steps(self, most: int = MOST_STEPS) -> Floats:
        """The thresholds that this viewer may see the outcome of."""
        return self.steps_for(self.rows, most)

    def steps_for(self, rows: Predictions, most: int = MOST_STEPS) -> Floats:
        if self.disclosure.rows:
            return fine_steps(rows, most)
        if rows is not self.rows:
            return coarse_steps(rows, (), (None, None))
        owner = self.disclosure.owner_view
        counts = decide(rows, thresholds_for(self.whole, owner)).row_counts.of_class(1)
        seen = sweep(rows, np.array(sorted({*self._owners_thresholds, gains_threshold(rows)}, reverse=True)))
        flagged = [(float(counts.fp), float(counts.tp)), *zip(seen.alarm_rows, seen.caught_rows, strict=True)]
        return coarse_steps(rows, tuple(flagged), cost_columns(owner))

    @lazy
    def _owners_thresholds(self) -> set[float]:
        """The thresholds whose outcome the owner's view shows: the one in force, the best, and an equal footing's."""
        owner = self.disclosure.owner_view
        best = choose(self.rows, aim_of(owner))
        levelled = (value for name, value in self.disclosure.levelled if name == self.whole.name)
        return {*(value for _, value in thresholds_for(self.whole, owner)), best.neat(best.threshold), *levelled}

    def allowed_thresholds(self) -> tuple[float, ...]:
        """Where rows are withheld, the falling thresholds that a viewer may choose among."""
        return tuple(sorted({*self.steps().tolist(), *self._owners_thresholds}, reverse=True))

    @property
    def _may_search_exactly(self) -> bool:
        return self.disclosure.rows or aim_of(self.view) == aim_of(self.disclosure.owner_view)

    def choice(self) -> Choice:
        """The best threshold for the view's aim."""
        self.require_binary_scores()
        return choose(self.rows, aim_of(self.view), None if self._may_search_exactly else self.allowed_thresholds())

    def on_new_rows(self) -> Sweep | None:
        """What to expect of the best threshold. Without rows, only the owner's aim has it."""
        return self.choice().on_new_rows if self._may_search_exactly else None

    def groups(self, column: str) -> list[tuple[Group, Summary]]:
        """The rows split by a column, in the view's bins if that is the view's column."""
        name = self.dataset.table[column].name
        if not self.disclosure.offers(name):
            raise InputError(f"The column {quoted(name)} is not shared.")
        owner = self.disclosure.owner_view
        others = tuple((other, owner.bins_of(other)) for other in self.other_columns if other != name)
        groups = split_rows(self.rows, name, self.view.bins_of(name), None if self.disclosure.rows else others)
        return [(group, decide(group.rows, self.thresholds)) for group in groups]

    def group_estimates(self, column: str, key: str) -> list[tuple[Group, Estimate]]:
        metric = self.catalogue[key]
        found = [(group, metric.estimate(part, self.view.average)) for group, part in self.groups(column)]
        if self.disclosure.rows or metric.uses_threshold:
            return found
        return [(group, estimate.rounded()) for group, estimate in found]

    def weak_slices(self) -> Slices:
        """Every column is searched, so that a reader gets the owner's numbers for the slices that they may see."""
        return weak_slices(self.summary, tuple(self.dataset.other_columns)).disclosed(self.disclosure)

    def select(self, chosen: RowFilter) -> Selection:
        return select(self.summary, replace(chosen, searched=tuple(self.row_columns)))

    def mistake_table(self, chosen: RowFilter, limit: int | None = None, *, as_written: bool = False) -> pa.Table:
        selection = self.select(chosen)
        picked = selection.page(0, len(selection) if limit is None else limit)
        leading = verdict_columns(self.summary, picked, suspects=chosen.suspects)
        return row_table(self.summary, picked, self.row_columns, leading, as_written=as_written)

    def mistakes(self, limit: int | None = None, *, suspect_labels: bool = False) -> pd.DataFrame:
        """The wrong rows with all their columns, worst first; or the rows whose label is most likely wrong."""
        return as_frame(self.mistake_table(RowFilter(suspects=suspect_labels), limit))

    def slice_records(self) -> list[dict[str, Any]]:
        records = []
        for found in self.weak_slices().found:
            main, *others = sorted(map(asdict, found.weaknesses), key=lambda weakness: -weakness["excess"])
            head = {"description": found.description, "columns": found.columns, "rows": found.rows}
            tail = {"share_of_errors": found.share_of_errors, "where": list(map(str, found.conditions)), "also": others}
            records.append(head | main | tail)
        return records

    def slices(self) -> pd.DataFrame:
        """The groups of rows on which the model does worse, most important first."""
        records = self.slice_records()
        return pd.DataFrame(records) if records else pd.DataFrame(columns=SLICE_FIELDS)

    def metrics_dict(self, summary: Summary) -> dict[str, Any]:
        found = {key: metric.estimate(summary, self.view.average).to_dict() for key, metric in self.catalogue.items()}
        if found.get("ece", {}).get("value") is not None:
            found["ece"]["if_calibrated"] = reliability(summary.rows).ece_if_calibrated
        return found

    def to_dict(self) -> dict[str, Any]:
        rows, summary, per_class = self.rows, self.summary, self.class_catalogue
        found = {
            "task": rows.task,
            "rows": rows.size,
            "rows_excluded": rows.excluded,
            "classes": in_order(rows.classes) if rows.task == "binary" else list(rows.classes),
            "positive": self.positive,
            "threshold": self.threshold,
            "notices": list(map(str, self.notices)),
            "metrics": self.metrics_dict(summary),
            "confusion": confusion_dict(summary),
            "per_class": {
                label: {key: metric.estimate(summary, code=code).to_dict() for key, metric in per_class.items()}
                for code, label in enumerate(rows.classes)
            },
        }
        if rows.task == "multilabel":
            found["thresholds"] = {rows.classes[code]: value for code, value in self.thresholds}
        if top_k := top_k_accuracy(rows):
            found["top_k_accuracy"] = {str(k): estimate.to_dict() for k, estimate in top_k.items()}
        if self.view.by is not None:
            found["groups"] = {
                group.label: {
                    "rows": group.rows.size,
                    "metrics": self.metrics_dict(part),
                    "confusion": confusion_dict(part),
                }
                for group, part in self.groups(self.view.by)
            }
        return found

    def best_threshold(self, **aim: Any) -> dict[str, Any]:
        """`evalcore threshold`'s JSON. The aim takes that command's options, such as `cost_fp` and `min_recall`."""
        aimed = self.changed(**aim)
        choice = aimed.choice()
        applied = aimed.changed(thresholds=(("", "", choice.threshold),))
        found = {
            "threshold": choice.threshold,
            "met": choice.is_met,
            "good_range": list(choice.good_range),
            "metrics": applied.metrics_dict(applied.summary),
            "confusion": confusion_dict(applied.summary),
            "on_new_rows": (expected := aimed.on_new_rows()) and expected.to_dict(aimed.view),
        }
        if aimed.view.has_costs:
            found["cost"] = float(choice.outcome.cost[0])
            found["cost_in_force"] = float(outcome(aimed.summary, aimed.view).cost[0])
        if aimed.view.prevalence is not None:
            found["at_prevalence"] = choice.outcome.to_dict(aimed.view)
        return found

    def __repr__(self) -> str:
        return f"<Evaluation of {self.rows.size:,} rows. {self.dataset.reading}>"
