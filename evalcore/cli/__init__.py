"""The `evalcore` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from evalcore.cli.arguments import parser, with_values_attached
from evalcore.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Without `arguments`, this is the whole process, and takes them from the command line."""
    is_whole_process = arguments is None
    _write_utf8()
    words = with_values_attached(sys.argv[1:] if arguments is None else arguments)
    options = vars(parser(words).parse_args(words))
    command = options.pop("command")
    # Our dot products are short, and BLAS threads waiting for a busy core would take longer than the sums.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what is freed, which raises the peak memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.disable()  # importing makes many objects and no garbage
    if command != "app" and "pandas" not in sys.modules:
        _start_arrow_without_pandas()
    from evalcore.cli import commands, needed_columns  # after parsing, so that --help answers at once

    if is_whole_process:  # modules last as long as the process, so the collector need never look at them
        gc.freeze()
    gc.enable()
    run: needed_columns.Command = getattr(commands, command)
    try:
        if needed_columns.needs_few_columns(command, options):
            status = needed_columns.run_on_needed_columns(run, **options)
        else:
            status = run(**options)
        sys.stdout.flush()
        if is_whole_process and command != "app":
            os._exit(status)  # all is written, and taking the data apart would only make the user wait
    except InputError as error:
        commands.say(f"evalcore: {error}")
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader, such as `head`, has had enough
        return 0
    except OSError as error:
        commands.say(
            f"evalcore: {error.strerror or error}: {error.filename or 'the output'}. Check the path and the free space."
        )
        return 2
    except MemoryError:
        commands.say("evalcore: The data does not fit in memory. Keep fewer columns, or tally the rows first.")
        return 2
    return status


def _write_utf8() -> None:
    """On Windows, redirected output would otherwise lack − and ≥. A terminal keeps its own encoding."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _start_arrow_without_pandas() -> None:
    """Arrow imports pandas on first use, to tell whether it was handed a Series. That would be a third of a short run.

    Having missed it once, Arrow looks again only when it is asked for a data frame.
    """
    import pyarrow as pa

    class Hiding:
        def find_spec(self, name: str, *_: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    hiding = Hiding()
    sys.meta_path.insert(0, hiding)
    pa.array([0])
    sys.meta_path.remove(hiding)
