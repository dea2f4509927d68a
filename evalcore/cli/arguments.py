"""Every command and option. An option's name is also the API's keyword."""

import re
from argparse import ArgumentParser, ArgumentTypeError

from evalcore.roles import TASKS
from evalcore.view import AVERAGES, BINS, FOOTINGS, number_or_column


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


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("it must be a whole number, 0 or more")
    return int(text)


def _add_reading(command: ArgumentParser) -> None:
    add = command.add_argument_group("columns (what is left out is guessed; * stands for any text)").add_argument
    add("--truth", action="append", metavar="COL", help="the right answer; repeated, one column a label")
    add("--prediction", action="append", metavar="COL", help="the model's answer; repeated, one column a label")
    add("--score", action="append", metavar="COL", help="a score; repeated, one column a class")
    add("--score-of", metavar="LABEL|predicted", help="whose score a lone column is")
    add("--model", action="append", metavar="COL", help="a model's column, or NAME=COL,COL; repeats")
    add("--truth-file", metavar="FILE", help="the answers lie in a file of their own")
    add("--id", action="append", metavar="COL", help="the column to join files on, or COL=COL; repeats")
    add("--task", choices=TASKS)
    add("--positive", metavar="LABEL", help="the positive class; among several, the one to set against the rest")
    add("--weight", metavar="COL", help="sample weights (never guessed)")
    add("--count", metavar="COL", help="how many identical rows a row stands for (never guessed)")
    add = command.add_argument_group("labels").add_argument
    add(
        "--map", action="append", type=_pair, metavar="OLD=NEW", help="a predicted label or score column, and its class"
    )
    add("--missing", action="append", metavar="WORD", help="a label that means no value; repeats")
    add("--keep", action="append", metavar="WORD", help="a word such as NA that is a class; repeats")
    add("--match-case", action="store_true", help="Spam and spam are different classes")
    add = command.add_argument_group("file").add_argument
    add("--encoding", metavar="NAME", help="overrides the detected encoding")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--header", type=_whole_number, metavar="LINE", help="the header's line, or 0 for none")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or , where 1,234 is in doubt")
    add("--dates", choices=("day-first", "month-first"), help="how to read 01/02/2024")
    add = command.add_argument_group("view").add_argument
    add(
        "--threshold",
        action="append",
        type=_threshold,
        metavar="X",
        help="a score ≥ X is positive; also LABEL=X, MODEL=X",
    )
    add("--average", choices=AVERAGES, help="how classes are averaged (default macro)")
    add("--beta", type=float, metavar="B", help="also report F-beta, in which recall matters B times as much")
    add("--where", action="append", metavar="COND", help="keeps matching rows: region=north, age>=40; repeats")


def _add_costs(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--cost-fp", type=number_or_column, metavar="X", help="the cost of a false alarm: a number or a column")
    add("--cost-fn", type=number_or_column, metavar="Y", help="the cost of a miss: a number or a column")
    add("--prevalence", type=float, metavar="P", help="the positive rate expected in production")


def _add_comparing(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--baseline", metavar="MODEL", help="the model to beat (default the first)")
    add("--verdict-metric", metavar="KEY", help="the metric that the verdict rests on")
    add(
        "--footing",
        choices=FOOTINGS,
        help="each model's own threshold, or the same recall, number flagged or least cost",
    )
    add("--tuned", action="store_true", help="the thresholds given were chosen on these rows, so are not to be tested")
    _add_costs(command)


def _add_grouping(command: ArgumentParser) -> None:
    command.add_argument("--by", metavar="COL", help="also give the metrics for each value of a column")
    command.add_argument("--bins", choices=BINS, help="how to cut that column's numbers or dates into groups")


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="evalcore", description="How good is this model, really?", allow_abbrev=False)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, does: str, files: str | int = 1) -> ArgumentParser:
        found = commands.add_parser(name, help=does, description=does, allow_abbrev=False)
        found.add_argument("files", nargs=files, metavar="FILE")
        _add_reading(found)
        if name != "app":
            found.add_argument("--json", action="store_true", dest="as_json", help="print one JSON object")
        return found

    add = command("app", "Start the dashboard", "*").add_argument
    add("--port", type=_whole_number, default=8501, metavar="N")
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="the address to listen on (default this computer only)")
    add("--no-browser", action="store_true", help="do not open a browser")

    evaluate = command("evaluate", "Metrics, confusion matrix and summary")
    _add_grouping(evaluate)
    evaluate.add_argument(
        "--require", action="append", metavar="COND", help="exit with 1 unless recall>=0.9 or recall.low>=0.9; repeats"
    )

    threshold = command("threshold", "The best threshold for an aim (for F1 if none is given)")
    _add_costs(threshold)
    threshold.add_argument("--min-recall", type=float, metavar="R")
    threshold.add_argument("--min-precision", type=float, metavar="P")
    threshold.add_argument("--max-flagged", type=_whole_number, metavar="N")

    add = command("mistakes", "Wrong rows with all their columns, worst first, as CSV").add_argument
    add("--suspect-labels", action="store_true", help="rank the rows whose label is most likely the mistake")
    add("--limit", type=_whole_number, metavar="N")
    add("-o", "--output", metavar="OUT.csv")

    command("slices", "Groups of rows where the model does worse")

    compare = command("compare", "Two or more models on the same rows, the first being the baseline", "+")
    _add_comparing(compare)
    compare.add_argument(
        "--require", action="append", metavar="COND", help="exit with 1 unless not-worse[:KEY], better[:KEY] or a bound"
    )

    report = command("report", "One offline HTML file", "+")
    _add_comparing(report)
    _add_grouping(report)
    report.add_argument(
        "--columns",
        action="append",
        metavar="COL",
        help="a column that the report may show; repeats (default all but ids, contact details, names and free text)",
    )
    report.add_argument("-o", "--output", required=True, metavar="OUT.html")
    report.add_argument("--with-rows", action="store_true", help="include the worst rows")
    report.add_argument("--title", metavar="TEXT")
    return top
