"""The kinds of prediction. Each is a subclass of `Predictions`, and no other code asks which one it has."""

from evalcore.tasks.binary import Binary
from evalcore.tasks.correctness import Correctness
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.multilabel import Multilabel
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression

TASKS: dict[str, type[Predictions]] = {
    kind.task: kind for kind in (Binary, Multiclass, Multilabel, Regression, Correctness)
}
