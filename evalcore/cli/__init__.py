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
    options = vars(parser().parse_args(with_values_attached(sys.argv[1:] if arguments is None else arguments)))
    # Our dot products are short, and BLAS threads waiting for a busy core would take longer than the sums.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to the CSV parser's buffers, which adds a quarter to the peak.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.disable()
    from evalcore.cli import commands  # after parsing, so that --help answers at once

    if arguments is None:  # modules last as long as the process, so the collector need never look at them
        gc.freeze()
    gc.enable()
    try:
        status: int = getattr(commands, options.pop("command"))(**options)
        sys.stdout.flush()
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
