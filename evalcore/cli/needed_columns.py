"""Runs a command that gives only metrics without reading the columns that it does not need."""

import io
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import Source
from evalcore.tables.unread import UnreadError, with_columns_read
from evalcore.view.kinds import several
from evalcore.workspace.ingest import file_options_in, given_options

Command = Callable[..., int]

# A unit or a split takes one more column each. A command that asks for still more is searching them all.
_MOST_SINGLE_READS = 2


def needs_few_columns(command: str, options: Mapping[str, Any]) -> bool:
    """Whether the command gives only metrics, for all the rows of one file."""
    # The text of `evaluate` holds the findings, for which every column is searched.
    gives_only_metrics = command in ("threshold", "compare") or (command == "evaluate" and options["as_json"])
    if not gives_only_metrics or len(options["files"]) > 1:
        return False
    return not (options["truth_file"] or options["tune_on"] or options["where"])


def run_on_needed_columns(command: Command, files: list[str], **options: Any) -> int:
    """Starts with the columns that have a role or that an option names.

    If the command asks for the cells of another, that column is read and the command starts again. The run that
    finishes has thus seen all that it asked for, and gives what it would give on the whole file.
    """
    named = frozenset(name for value in given_options(options).values() for name in several(value))
    source = replace(Source.from_path(Path(files[0]).expanduser()), wanted=named)
    table = read_table(source, file_options_in(given_options(options)))
    with redirect_stderr(_Remarks(sys.stderr)) as remarks:
        for attempt in range(_MOST_SINGLE_READS + 1):
            try:
                return command([table], **options)
            except UnreadError as error:
                needed = [error.column] if attempt < _MOST_SINGLE_READS else table.names
            table = with_columns_read(table, needed)
            remarks.start_again()
        return command([table], **options)


class _Remarks(io.StringIO):
    """Standard error, without what an earlier attempt has said. Results need no such care, since they come last."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream
        self._printed = 0  # characters

    def start_again(self) -> None:
        self.seek(0)
        self.truncate()

    def write(self, text: str) -> int:
        super().write(text)
        self._printed += self._stream.write(self.getvalue()[self._printed :])
        return len(text)
