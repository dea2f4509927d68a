"""The values that some settings choose from."""

from evalcore.util.messages import message, message_in

AVERAGES = ("macro", "weighted", "micro")
FOOTINGS = ("own", "recall", "flagged", "cost")
TEXT_BINS = ("length", "negation", "question", "digits", "link", "hashtag")
BINS = ("values", "ranges", "day", "week", "month", "quarter", "year", *TEXT_BINS)
PER_UNIT = ("mean", "max", "vote")

TRAIN, VALIDATION, TEST = PARTS = ("train", "validation", "test")
ALL = "all"
PART_NAMES = {
    TRAIN: message_in("part", "training"),
    VALIDATION: message_in("part", "validation"),
    TEST: message_in("part", "test"),
}
SECTIONS = {  # those of a brief that its owner can leave out
    "cards": message("Metric cards"),
    "details": message("Confusion matrix or errors"),
    "people": message("Groups of people"),
    "threshold": message("Thresholds"),
    "slices": message("Where it fails"),
    "compare": message("Other models"),
    "classes": message("Each class"),
    "parts": message("Training against test"),
    "runs": message("Each run"),
    "calibration": message("Calibration"),
    "reading": message("Where it came from"),
}
