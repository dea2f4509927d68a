"""The values that some settings choose from."""

AVERAGES = ("macro", "weighted", "micro")
FOOTINGS = ("own", "recall", "flagged", "cost")
BINS = ("values", "ranges", "day", "week", "month", "quarter", "year")
PER_UNIT = ("mean", "max", "vote")

TRAIN, VALIDATION, TEST = PARTS = ("train", "validation", "test")
ALL = "all"
PART_NAMES = {TRAIN: "training", VALIDATION: "validation", TEST: "test"}
