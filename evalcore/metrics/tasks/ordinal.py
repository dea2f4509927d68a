"""The metrics of ordered classes."""

from evalcore.metrics.loss_metric import LossMetric, ShareMetric
from evalcore.metrics.metric import Metric
from evalcore.tasks.ordinal import Ordinal
from evalcore.util.arrays import Floats
from evalcore.util.messages import message


def squared_steps_by_chance(rows: Ordinal) -> Floats:
    """Its mean is the squared distance between a truth and an answer that are drawn apart.

    That is the denominator of weighted kappa (Cohen, 1968). Each row's term is (t − ā)² + (a − t̄)² − (t̄ − ā)², where
    t is its truth, a is its answer, and a bar marks a mean.
    """
    truth, answer = rows.truth.astype(float), rows.predicted_step
    mean_truth, mean_answer = rows.mean(truth), rows.mean(answer)
    return (truth - mean_answer) ** 2 + (answer - mean_truth) ** 2 - (mean_truth - mean_answer) ** 2


METRICS: tuple[Metric, ...] = (
    LossMetric(
        key="quadratic_kappa",
        label=message("Quadratic kappa"),
        meaning=message("Agreement beyond chance, in which a miss counts by its distance squared."),
        reading=message("1 is perfect, 0 is chance."),
        tasks=(Ordinal,),
        loss=lambda rows: rows.steps_off() ** 2,
        relative_to=squared_steps_by_chance,
        finish=lambda disagreement: 1 - disagreement,
        undefined=message("truth and prediction are all one class"),
        bounds=(-1, 1),
    ),
    ShareMetric(
        key="within_one",
        label=message("Within one step"),
        meaning=message("The share of rows that are right, or only one step off."),
        tasks=(Ordinal,),
        loss=lambda rows: (rows.steps_off() > 1).astype(float),
    ),
    LossMetric(
        key="steps_off",
        label=message("Steps off"),
        meaning=message("How many steps lie between the answer and the truth, on average."),
        tasks=(Ordinal,),
        loss=Ordinal.steps_off,
        better="lower",
    ),
)
