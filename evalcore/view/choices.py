"""The values that some settings choose from."""

AVERAGES = ("macro", "weighted", "micro")
FOOTINGS = ("own", "recall", "flagged", "cost")
TEXT_BINS = ("length", "negation", "question", "digits", "link", "hashtag")
BINS = ("values", "ranges", "day", "week", "month", "quarter", "year", *TEXT_BINS)
PER_UNIT = ("mean", "max", "vote")

TRAIN, VALIDATION, TEST = PARTS = ("train", "validation", "test")
ALL = "all"
PART_NAMES = {TRAIN: "training", VALIDATION: "validation", TEST: "test"}
