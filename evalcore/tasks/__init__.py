"""The kinds of prediction. A subclass of `Predictions` in this package is one, if it gives `task` a name."""

from evalcore.tasks.predictions import Predictions
from evalcore.util.discovery import subclasses_in

TASKS: dict[str, type[Predictions]] = {
    kind.task: kind
    for kind in subclasses_in(__name__, Predictions)  # type: ignore[type-abstract]
    if "task" in vars(kind)
}
