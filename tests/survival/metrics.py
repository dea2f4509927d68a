"""The metrics of survival times."""

from evalcore.tasks.survival import Survival

from evalcore.metrics.loss_metric import LossMetric

METRICS = (
    LossMetric(
        key="hinge_mae",
        label="Hinge MAE",
        meaning="How far off a time is on average. On a censored row, only a time that is too short counts.",
        tasks=(Survival,),
        loss=lambda rows: rows.row_errors(rows.predicted),
        better="lower",
    ),
)
