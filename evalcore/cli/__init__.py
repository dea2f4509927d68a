"""The `evalcore` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from evalcore.cli.arguments import parser, with_values_attached
from evalcore.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it would lack − and ≥
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    given = with_values_attached(sys.argv[1:] if arguments is None else arguments)
    options = vars(parser(given).parse_args(given))
    command = options.pop("command")
    # Our dot products are short, and BLAS threads waiting for a busy core would take longer than the sums.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator is faster, but keeps what is freed. That adds a tenth to the peak of the longer commands.
    if command not in ("threshold", "compare") and not (command == "evaluate" and options["as_json"]):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.disable()
    if command != "app" and "pandas" not in sys.modules:
        _start_arrow_without_pandas()
    from evalcore.cli import commands  # after parsing, so that --help answers at once

    if arguments is None:  # modules last as long as the process, so the collector need never look at them
        gc.freeze()
    gc.enable()
    try:
        status: int = getattr(commands, command)(**options)
        sys.stdout.flush()
        if arguments is None and command != "app":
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


def _start_arrow_without_pandas() -> None:
    """Arrow imports pandas on first use, to tell whether it was handed a Series. That would be a third of a short run.

    Having missed it once, Arrow looks again only when it is asked for a data frame.
    """
    import pyarrow as pa

    class Hiding:
        def find_spec(self, name: str, *_: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, hiding := Hiding())
    pa.array([0])
    sys.meta_path.remove(hiding)
