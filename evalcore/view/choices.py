"""The values that some settings choose from."""

AVERAGES = ("macro", "weighted", "micro")
FOOTINGS = ("own", "recall", "flagged", "cost")
TEXT_BINS = ("length", "negation", "question", "digits", "link", "hashtag")
BINS = ("values", "ranges", "day", "week", "month", "quarter", "year", *TEXT_BINS)
PER_UNIT = ("mean", "max", "vote")

TRAIN, VALIDATION, TEST = PARTS = ("train", "validation", "test")
ALL = "all"
PART_NAMES = {TRAIN: "training", VALIDATION: "validation", TEST: "test"}
SECTIONS = {  # those of a brief that its owner can leave out
    "cards": "Metric cards",
    "details": "Confusion matrix or errors",
    "people": "Groups of people",
    "threshold": "Thresholds",
    "slices": "Where it fails",
    "compare": "Other models",
    "classes": "Each class",
    "parts": "Training against test",
    "runs": "Each run",
    "calibration": "Calibration",
    "reading": "Where it came from",
}
