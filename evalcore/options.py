"""Every option, once. Its name is the API's keyword and, with dashes, the flag; its `label` heads it in the form.

Those that say how to read the files are declared here. The others come from the settings in `evalcore.view`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from evalcore.errors import InputError
from evalcore.util.languages import LANGUAGES
from evalcore.util.messages import message, message_in
from evalcore.util.wording import listed
from evalcore.view.kinds import pair, whole_number
from evalcore.view.needs import Need
from evalcore.view.setting import Group
from evalcore.view.view import SETTINGS

UNANSWERED = ("wrong", "skip")
MATRIX = ("rows", "columns")
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class Option:
    """Without a `metavar` or `choices` it is a switch. `read` turns the command line's text into its value.

    It is refused where one of its `needs` is not met.
    """

    name: str
    metavar: str | None
    help: str
    label: str = ""
    repeats: bool = False
    read: Callable[[str], object] = str
    choices: tuple[str, ...] | None = None
    needs: tuple[Need, ...] = ()


def _of_settings(group: Group) -> tuple[Option, ...]:
    """The options that the view's settings declare."""
    options = []
    for name, setting in SETTINGS.items():
        if (flag := setting.flag) and flag.group == group:
            kind = setting.kind
            options.append(
                Option(
                    flag.name or name,
                    flag.metavar,
                    flag.help,
                    setting.label,
                    kind.repeats,
                    kind.from_flag,
                    kind.choices,
                    setting.needs,
                )
            )
    return tuple(options)


COLUMNS = (
    Option(
        "truth",
        "COL",
        "the right answer; repeat it if each label has a column",
        message("Truth: the right answer"),
        True,
    ),
    Option(
        "prediction",
        "COL",
        "the model's answer; repeat it if each label has a column",
        message("Prediction: the model's answer"),
        True,
    ),
    Option(
        "score",
        "COL",
        "a score; repeat it if each class has a column",
        message("Scores: one column, or one for each class"),
        True,
    ),
    Option(
        "score_of",
        "LABEL|predicted",
        "the class that a single score column is for, or the predicted one",
        message("The score is for"),
        needs=(Need.CLASSES,),
    ),
    Option("model", "COL", "a model's column, or NAME=COL,COL; can be repeated", repeats=True),
    Option("correct", "COL", "the file only says whether each row was right; can be repeated", repeats=True),
    Option("truth_file", "FILE", "the answers lie in a file of their own", message("File with the right answers")),
    Option(
        "id",
        "COL",
        "the column to join files on, COL=COL, or none; can be repeated",
        message("Join the files on"),
        True,
    ),
    Option(
        "task",
        "TASK",
        "binary, multiclass, ordinal, multilabel, tagging, regression, forecast or correctness",
        message("Task"),
    ),
    Option(
        "positive",
        "LABEL",
        "the positive class; among several, the one to set against the rest",
        message("Positive class"),
        needs=(Need.CLASSES,),
    ),
    Option("weight", "COL", "sample weights, or none", message("Sample weights")),
    Option(
        "count",
        "COL",
        "how many identical rows a row stands for, or none",
        message("How many rows each row stands for"),
    ),
)
SETUP = (
    Option(
        "split", "COL", "marks training, validation and test rows, or none", message("Training, validation or test")
    ),
    Option("tune_on", "FILE", "validation rows in a file of their own"),
    Option(
        "unit", "COL", "rows that share this value are not independent, or none", message("Patient, user or other unit")
    ),
    *_of_settings("set-up"),
    Option(
        "model_by",
        "COL",
        "says which model made each row; also COL,COL or none",
        message("Which model made the row"),
    ),
)
FORECAST = (
    Option(
        "order", "A,B,C", "the classes are ordered, from low to high; or none", message("The classes, from low to high")
    ),
    Option(
        "quantile",
        "Q=COL",
        "a quantile and its column, as in 0.9=p90; can be repeated",
        repeats=True,
        read=pair,
        needs=(Need.BAND,),
    ),
    Option("lower", "COL", "the lower end of a band", needs=(Need.BAND,)),
    Option("upper", "COL", "the upper end of a band", needs=(Need.BAND,)),
    Option("level", "P", "the share of true values that the band should hold", read=float, needs=(Need.BAND,)),
    Option("time", "COL", "a forecast's time, or none", message("Time")),
    Option(
        "series", "COL", "tells a forecast's series apart; can be repeated", message("Series"), True, needs=(Need.TIME,)
    ),
    Option(
        "season",
        "N",
        "the naive forecast is the truth N steps earlier",
        message("Steps back to the naive forecast"),
        read=whole_number,
        needs=(Need.TIME,),
    ),
)
MEDIA = (
    Option("images", "FOLDER|ZIP", "the pictures that a column names"),
    Option("embedding", "COL", "a vector for each row, or none", message("Embedding")),
)
LABELS = (
    Option(
        "map",
        "OLD=NEW",
        "a predicted label or score column, and its class",
        message_in("verb", "Means"),
        True,
        pair,
        needs=(Need.CLASSES,),
    ),
    Option(
        "missing", "WORD", "a label that means no value; can be repeated", message("Labels that mean “no value”"), True
    ),
    Option(
        "keep",
        "WORD",
        "a word such as NA that is a class; can be repeated",
        message("Words such as NA that are real classes"),
        True,
        needs=(Need.CLASSES,),
    ),
    Option(
        "unanswered",
        None,
        "rows with no predicted label (default wrong)",
        message("Rows without an answer"),
        choices=UNANSWERED,
        needs=(Need.PREDICTED_CLASS,),
    ),
    Option(
        "extract",
        "class|REGEX|none",
        "takes the label out of a longer answer",
        message("Take the label out of each answer"),
    ),
    Option(
        "match_case",
        None,
        "Spam and spam are different classes",
        message("Spam and spam are different classes"),
        needs=(Need.CLASSES,),
    ),
)
FILE = (
    Option("encoding", "NAME", "overrides the detected encoding", message("Encoding")),
    Option("sheet", "NAME", "the sheet of a workbook", message("Sheet")),
    Option(
        "header", "LINE", "the header's line, or 0 for none", message("Header line (0 for none)"), read=whole_number
    ),
    Option(
        "decimal",
        "MARK",
        "the decimal mark, . or , where 1,234 is in doubt",
        message("Decimal mark"),
        choices=(".", ","),
    ),
    Option(
        "matrix",
        None,
        "the file is a confusion matrix, with the truth on these",
        message("A confusion matrix, with the truth on its"),
        choices=MATRIX,
    ),
    Option("dates", None, "how to read 01/02/2024", message("Dates such as 01/02/2024"), choices=DATE_ORDERS),
)
VIEW = _of_settings("view")
COSTS = _of_settings("costs")
LIMITS = _of_settings("limits")
COMPARING = _of_settings("comparing")
PEOPLE = _of_settings("people")
WORDING = (*_of_settings("wording"), *PEOPLE)
SIGN_OFF = _of_settings("sign-off")
GROUPING = _of_settings("grouping")
SLICING = _of_settings("slicing")
RULING = _of_settings("ruling")
LANGUAGE = Option(
    "language", None, "the language of the pages (default the browser's), or of a report", choices=tuple(LANGUAGES)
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
        "exit with 1 unless this holds: not-worse, better, no-drop, recall>=0.9; can be repeated",
        repeats=True,
    ),
    Option("margin", "X", "the largest loss that not-worse accepts (default 0.02, or 2%% of a loss)"),
    Option("baseline", "RUN", "the run to beat (default the project's)"),
    Option("verdict_metric", "KEY", "the metric that runs are judged by"),
    LANGUAGE,
)
_READING = (*COLUMNS, *SETUP, *FORECAST, *MEDIA, *LABELS, *FILE)
OPTIONS = {
    option.name: option
    for option in (*_READING, *VIEW, *COSTS, *LIMITS, *COMPARING, *WORDING, *GROUPING, *SLICING, *RULING, *SIGN_OFF)
}
FILE_OPTIONS = ("truth_file", "tune_on", "images", "costs", "rule")  # their values are files
PUSH_OPTIONS = {option.name: option for option in (*_READING, *VIEW, *COSTS, *WORDING, *SLICING, *PUSHING)}


def check_language(language: str | None) -> None:
    if language not in (None, *LANGUAGES):
        raise InputError(f"The language must be {listed(LANGUAGES, last='or')}.")
