"""What an option needs in order to have an effect. Where that is lacking, the option is refused."""

from enum import Enum

from evalcore.util.messages import message


class Need(Enum):
    """Something that a task offers. The value is the usual reason given when it does not."""

    CLASSES = message("it needs classes")
    AVERAGE = message("it needs several classes or labels to average over")
    POSITIVE_CLASS = message("it needs one class set against the rest")
    SCORES = message("it needs scores (--score)")
    SCORES_OR_COSTS = message("it needs scores (--score), or costs (--cost-fp and --cost-fn)")
    PREDICTED_CLASS = message("only a predicted class can count as wrong when it is missing")
    SIZED_ERRORS = message("it is for a regression")
    COST_MATRIX = message("it needs one of several classes for each row, with none set against the rest")
    EXPECTED_COSTS = message("it needs a cost for each pair of classes (--costs), and a probability for each class")
    BAND = message("it needs one forecast of numbers, with a band")
    TIME = message("it is for a forecast with a time (--time)")
    UNITS = message("no column says which rows belong together (--unit)")
    # The rest come from the other settings and the files, whatever the task.
    BOTH_FLAG_COSTS = message("both costs are needed, of a false alarm (--cost-fp) and of a miss (--cost-fn)")
    BOTH_UNIT_COSTS = message("both costs are needed, of too high (--cost-over) and of too low (--cost-under)")
    SEVERAL_MODELS = message("it is for comparing models, and there is only one")
    GIVEN_THRESHOLD = message("no threshold is given (--threshold)")
    MINIMUM = message("it is for a lowest recall (--min-recall) or precision (--min-precision)")
    GROUPS = message("it cuts the column to group by (--by), and none is named")


EVERY_TASK: tuple[Need, ...] = ()
