"""The commands, and which options each takes."""

import re
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Sequence

from evalcore import __version__
from evalcore.errors import flag_of
from evalcore.options import (
    COLUMNS,
    COMPARING,
    COSTS,
    FILE,
    FORECAST,
    GROUPING,
    LABELS,
    LANGUAGE,
    LIMITS,
    MEDIA,
    OPTIONS,
    PEOPLE,
    PUSHING,
    RULING,
    SETUP,
    SIGN_OFF,
    SLICING,
    VIEW,
    WORDING,
    Option,
)
from evalcore.view.kinds import whole_number

_SHARED = {
    "columns (what is left out is guessed; * stands for any text)": COLUMNS,
    "how the test was set up": SETUP,
    "ordered classes and forecasts": FORECAST,
    "pictures and embeddings": MEDIA,
    "labels": LABELS,
    "file": FILE,
    "view": VIEW,
}
_JSON = Option("json", None, "print one JSON object")
_REQUIRE = "exit with 1 unless this holds, as in recall>=0.9 or recall.low>=0.9"
_LEFT_OUT = "default all but ids, contact details, names and free text"

# name: (what it does, how many files it takes, its own options)
COMMANDS: dict[str, tuple[str, str, tuple[Option, ...]]] = {
    "app": (
        "Start the dashboard",
        "*",
        (
            Option("port", "N", "default 8501", read=whole_number),
            Option("host", "ADDRESS", "the address to listen on (default this computer only)"),
            Option("no_browser", None, "do not open a browser"),
            LANGUAGE,
            *COSTS,
            *WORDING,
            *SLICING,
        ),
    ),
    "evaluate": (
        "Metrics, confusion matrix and summary",
        "+",
        (_JSON, *GROUPING, *COSTS, *WORDING, *SLICING, Option("require", "COND", _REQUIRE, repeats=True)),
    ),
    "findings": ("What matters most about the model, in a few sentences", "+", (_JSON, *COSTS, *WORDING, *SLICING)),
    "threshold": ("The best threshold for an objective (for F1 if none is given)", "+", (_JSON, *COSTS, *LIMITS)),
    "rule": (
        "Calibrate the model, choose its decisions, and write that rule as JSON, Python or SQL",
        "+",
        (
            _JSON,
            *COSTS,
            *LIMITS,
            *RULING,
            OPTIONS["ignore"],
            OPTIONS["protected"],
            Option("output", "OUT", "a .json, .py or .sql file to write"),
        ),
    ),
    "mistakes": (
        "Wrong rows with all their columns, worst first, as CSV",
        "+",
        (
            _JSON,
            *COSTS,
            Option("suspect_labels", None, "rank the rows whose label is most likely the mistake"),
            Option("limit", "N", "the most rows to give", read=whole_number),
            Option("output", "OUT.csv", "a file to write"),
        ),
    ),
    "slices": (
        "The model's blind spots and its hard cases",
        "+",
        (
            _JSON,
            *COSTS,
            *SLICING,
            Option("true", "CLASS", "with --predicted: what sets that cell's rows apart from the rest of this class"),
            Option("predicted", "CLASS", "the answer of the cell to explain"),
        ),
    ),
    "compare": (
        "Two or more models, the first being the baseline",
        "+",
        (
            _JSON,
            *COMPARING,
            *COSTS,
            *PEOPLE,
            Option("require", "COND", f"{_REQUIRE}, not-worse[:KEY] or better[:KEY]", repeats=True),
            Option("margin", "X", "the largest loss that not-worse accepts (default 0.02, or 2%% of a loss)"),
        ),
    ),
    "push": (
        "Add a run to a project",
        "+",
        (_JSON, *PUSHING, Option("markdown", None, "print a summary for a pull request"), *COSTS, *WORDING, *SLICING),
    ),
    "history": (
        "A project's runs, and whether each is a real change",
        "",
        (
            _JSON,
            Option("metric", "KEY", "default the one that the runs are judged by"),
            Option("where", "COND", "only a group of the rows: region=north; can be repeated", repeats=True),
        ),
    ),
    "report": (
        "One offline HTML file, or a Markdown model card",
        "+",
        (
            _JSON,
            *COMPARING,
            *COSTS,
            *GROUPING,
            *WORDING,
            *SLICING,
            *SIGN_OFF,
            Option("output", "OUT.html", "the file to write; a name that ends in .md gives a model card"),
            Option("with_rows", None, "include the worst rows"),
            Option("columns", "COL", f"a column that the report may show; can be repeated ({_LEFT_OUT})", repeats=True),
            Option("title", "TEXT", "the report's title"),
            LANGUAGE,
        ),
    ),
}
_REQUIRED = {("report", "output"), ("push", "project")}  # a command, and an option that it cannot do without


def _add(add_argument: Callable[..., object], option: Option, *, required: bool = False) -> None:
    flags = ["-o", flag_of(option.name)] if option.name == "output" else [flag_of(option.name)]
    if option.metavar or option.choices:
        add_argument(
            *flags,
            help=option.help,
            action="append" if option.repeats else "store",
            required=required,
            metavar=option.metavar,
            type=option.read,
            choices=option.choices,
        )
    else:
        add_argument(*flags, help=option.help, action="store_true", dest="as_json" if option is _JSON else option.name)


def parser(arguments: Collection[str] = COMMANDS) -> ArgumentParser:
    """Only a command that is among the `arguments` gets its options, since adding them all takes a while."""
    top = ArgumentParser(prog="evalcore", description="How good is this model, really?", allow_abbrev=False)
    top.add_argument("--version", action="version", version=f"evalcore {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (description, files, own_options) in COMMANDS.items():
        command = commands.add_parser(name, help=description, description=description, allow_abbrev=False)
        if name not in arguments:
            continue
        if files:
            command.add_argument("files", nargs=files, metavar="FILE")
        else:
            command.add_argument("project", metavar="PROJECT")
        for option in own_options:
            _add(command.add_argument, option, required=(name, option.name) in _REQUIRED)
        if files:
            _add_shared_options(command)
    return top


def _add_shared_options(command: ArgumentParser) -> None:
    for title, options in _SHARED.items():
        group = command.add_argument_group(title)
        for option in options:
            _add(group.add_argument, option)


def with_values_attached(arguments: Sequence[str]) -> list[str]:
    """argparse would take the -1=1 of “--map -1=1” for an option."""
    valued = {flag_of(option.name) for option in OPTIONS.values() if option.metavar} | {"--true", "--predicted"}
    attached: list[str] = []
    for argument in arguments:
        if attached and attached[-1] in valued and re.match(r"-(?!-|[oh]$)", argument):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached
