"""Every option, once. Its name is the API's keyword and, with dashes, the flag; its `label` heads it in the form."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import dataclass

AVERAGES = ("macro", "weighted", "micro")
FOOTINGS = ("own", "recall", "flagged", "cost")
BINS = ("values", "ranges", "day", "week", "month", "quarter", "year")
PER_UNIT = ("mean", "max", "vote")
UNANSWERED = ("wrong", "skip")
MATRIX = ("rows", "columns")
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class Option:
    """Without a `metavar` or `choices` it is a switch. `read` turns the command line's text into its value."""

    name: str
    metavar: str | None
    help: str
    label: str = ""
    repeats: bool = False
    read: Callable[[str], object] = str
    choices: tuple[str, ...] | None = None


def number_or_column(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _pair(text: str) -> tuple[str, str]:
    """Splits at the first = that is no part of a label such as <=50K."""
    parts = re.split(r"(?<![<>])=", text, maxsplit=1)
    if len(parts) != 2:
        raise ArgumentTypeError("write it as OLD=NEW")
    return parts[0], parts[1]


def _threshold(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name, float(value)
    except ValueError:
        raise ArgumentTypeError("write it as 0.3, LABEL=0.3 or MODEL=0.3") from None


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("it must be a whole number, 0 or more")
    return int(text)


COLUMNS = (
    Option("truth", "COL", "the right answer; repeat it if each label has a column", "Truth: the right answer", True),
    Option(
        "prediction",
        "COL",
        "the model's answer; repeat it if each label has a column",
        "Prediction: the model's answer",
        True,
    ),
    Option(
        "score",
        "COL",
        "a score; repeat it if each class has a column",
        "Scores: one column, or one for each class",
        True,
    ),
    Option(
        "score_of",
        "LABEL|predicted",
        "the class that a single score column is for, or the predicted one",
        "The score is for",
    ),
    Option("model", "COL", "a model's column, or NAME=COL,COL; can be repeated", repeats=True),
    Option("correct", "COL", "the file only says whether each row was right; can be repeated", repeats=True),
    Option("truth_file", "FILE", "the answers lie in a file of their own", "File with the right answers"),
    Option("id", "COL", "the column to join files on, COL=COL, or none; can be repeated", "Join the files on", True),
    Option("task", "TASK", "binary, multiclass, multilabel, regression or correctness", "Task"),
    Option("positive", "LABEL", "the positive class; among several, the one to set against the rest", "Positive class"),
    Option("weight", "COL", "sample weights, or none", "Sample weights"),
    Option("count", "COL", "how many identical rows a row stands for, or none", "How many rows each row stands for"),
)
SETUP = (
    Option("split", "COL", "marks training, validation and test rows, or none", "Training, validation or test"),
    Option("tune_on", "FILE", "validation rows in a file of their own"),
    Option("unit", "COL", "rows that share this value are not independent, or none", "Patient, user or other unit"),
    Option("per_unit", None, "score one decision for each unit", "One decision for each", choices=PER_UNIT),
    Option("model_by", "COL", "says which model made each row, or none", "Which model made the row"),
)
FORECAST = (
    Option("order", "A,B,C", "the classes are ordered, from low to high; or none", "The classes, from low to high"),
    Option("quantile", "Q=COL", "a quantile and its column, as in 0.9=p90; can be repeated", repeats=True, read=_pair),
    Option("lower", "COL", "the lower end of a band"),
    Option("upper", "COL", "the upper end of a band"),
    Option("level", "P", "the share of true values that the band should hold", read=float),
    Option("time", "COL", "a forecast's time, or none", "Time"),
    Option("series", "COL", "tells a forecast's series apart; can be repeated", "Series", True),
    Option(
        "season",
        "N",
        "the naive forecast is the truth N steps earlier",
        "Steps back to the naive forecast",
        read=whole_number,
    ),
)
MEDIA = (
    Option("images", "FOLDER|ZIP", "the pictures that a column names"),
    Option("embedding", "COL", "a vector for each row, or none", "Embedding"),
)
LABELS = (
    Option("map", "OLD=NEW", "a predicted label or score column, and its class", "Means", True, _pair),
    Option("missing", "WORD", "a label that means no value; can be repeated", "Labels that mean “no value”", True),
    Option(
        "keep",
        "WORD",
        "a word such as NA that is a class; can be repeated",
        "Words such as NA that are real classes",
        True,
    ),
    Option(
        "unanswered", None, "rows with no predicted label (default wrong)", "Rows without an answer", choices=UNANSWERED
    ),
    Option(
        "extract", "class|REGEX|none", "takes the label out of a longer answer", "Take the label out of each answer"
    ),
    Option("match_case", None, "Spam and spam are different classes", "Spam and spam are different classes"),
)
FILE = (
    Option("encoding", "NAME", "overrides the detected encoding", "Encoding"),
    Option("sheet", "NAME", "the sheet of a workbook", "Sheet"),
    Option("header", "LINE", "the header's line, or 0 for none", "Header line (0 for none)", read=whole_number),
    Option("decimal", "MARK", "the decimal mark, . or , where 1,234 is in doubt", "Decimal mark", choices=(".", ",")),
    Option(
        "matrix",
        None,
        "the file is a confusion matrix, with the truth on these",
        "A confusion matrix, with the truth on its",
        choices=MATRIX,
    ),
    Option("dates", None, "how to read 01/02/2024", "Dates such as 01/02/2024", choices=DATE_ORDERS),
)
VIEW = (
    Option("threshold", "X", "a score ≥ X is positive; also LABEL=X, MODEL=X", repeats=True, read=_threshold),
    Option("average", None, "how classes are averaged (default macro)", choices=AVERAGES),
    Option("beta", "B", "also report F-beta, in which recall matters B times as much", read=float),
    Option("where", "COND", "keeps matching rows: region=north, age>=40; can be repeated", repeats=True),
)
COSTS = (
    Option("cost_fp", "X", "the cost of a false alarm: a number or a column", read=number_or_column),
    Option("cost_fn", "Y", "the cost of a miss: a number or a column", read=number_or_column),
    Option("costs", "FILE", "a cost for each pair of classes, with the truth on the rows"),
    Option("least_cost", None, "give each row the class of least expected cost"),
    Option("cost_over", "X", "the cost of each unit too high: a number or a column", read=number_or_column),
    Option("cost_under", "Y", "the cost of each unit too low: a number or a column", read=number_or_column),
    Option("prevalence", "P", "the positive rate expected in production", read=float),
)
LIMITS = (
    Option("min_recall", "R", "the lowest recall to accept", read=float),
    Option("min_precision", "P", "the lowest precision to accept", read=float),
    Option("max_flagged", "N", "the most rows to flag", read=whole_number),
)
COMPARING = (
    Option("baseline", "MODEL", "the model to beat (default the first)"),
    Option("verdict_metric", "KEY", "the metric that the verdict rests on"),
    Option("footing", None, "each model's own threshold, or the same recall, flags or least cost", choices=FOOTINGS),
    Option("tuned", None, "the thresholds given were chosen on these rows, so are not to be tested"),
)
WORDING = (
    Option(
        "target",
        "COND",
        "what is good enough, as in recall>=0.8 or 'recall>=0.8 by region'; can be repeated",
        repeats=True,
    ),
    Option("noun", "WORD", "what to call the rows, such as payments", "The rows are"),
    Option("name", "CLASS=WORDS", "what to call a class; can be repeated", repeats=True, read=_pair),
)
GROUPING = (
    Option("by", "COL", "also give the metrics for each value of a column"),
    Option("bins", None, "how to cut that column's numbers or dates into groups", choices=BINS),
)
PUSHING = (
    Option("project", "NAME", "the project, which is made if it is new"),
    Option("run", "NAME", "the run's name (default the file's)"),
    Option("date", "DAY", "the run's date, as in 2026-03-09 (default the one in the file's name, or now)"),
    Option("tag", "NAME=VALUE", "a tag, such as commit=4f2a; can be repeated", repeats=True),
    Option("link", None, "also give the project's share link, which is made if there is none"),
    Option(
        "require",
        "COND",
        "exit with 1 unless this holds: not-worse, better, recall>=0.9; can be repeated",
        repeats=True,
    ),
    Option("margin", "X", "the largest loss that not-worse accepts (default 0.02, or 2%% of a loss)"),
    Option("baseline", "RUN", "the run to beat (default the project's)"),
    Option("verdict_metric", "KEY", "the metric that runs are judged by"),
)
OPTIONS = {
    option.name: option
    for group in (COLUMNS, SETUP, FORECAST, MEDIA, LABELS, FILE, VIEW, COSTS, LIMITS, COMPARING, WORDING, GROUPING)
    for option in group
}
FILE_OPTIONS = ("truth_file", "tune_on", "images", "costs")  # their values are files
PUSH_OPTIONS = {
    option.name: option
    for group in (COLUMNS, SETUP, FORECAST, MEDIA, LABELS, FILE, VIEW, COSTS, WORDING, PUSHING)
    for option in group
}
