"""A worker's own side: it takes one job after another from its standard input, until that closes."""

import faulthandler
import os
import pickle
import signal
import threading
import traceback
from importlib import import_module
from typing import IO

from evalcore.errors import InputError
from evalcore.util import progress

STARTED, PROGRESS, PART, RESULT = "started", "progress", "part", "result"
REFUSAL, NO_MEMORY, BUG, PANIC = "refusal", "no memory", "bug", "panic"

_pipe: IO[bytes] | None = None
_lock = threading.Lock()


def tell(kind: str, *content: object) -> None:
    """Sends a message to the server. Any thread may call it."""
    assert _pipe is not None
    with _lock:
        pickle.dump((kind, *content), _pipe, protocol=5)
        _pipe.flush()


def serve(modules: str) -> None:
    """`modules` are imported ahead of the first job."""
    global _pipe
    _pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get into the pipe
    tell(STARTED, os.getpid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)  # people's clicks come first, but on a busy machine the work must still end
    for module in modules.split():
        import_module(module)
    jobs = os.fdopen(0, "rb")
    while jobs.peek(1):
        settings, seconds, work, arguments = pickle.load(jobs)
        for name in [name for name in os.environ if name.startswith("EVALCORE_")]:
            del os.environ[name]
        os.environ.update(settings)
        faulthandler.dump_traceback_later(seconds, exit=True)  # in case the server is no longer there to end it
        try:
            with progress.listening(lambda share, step: tell(PROGRESS, share, step)):
                tell(RESULT, work(*arguments))
        except InputError as error:
            tell(REFUSAL, type(error), error.question)
        except MemoryError:
            tell(NO_MEMORY)
        except Exception as error:
            traceback.print_exc()
            tell(BUG, type(error).__name__)
        except BaseException:  # how a parser that is written in Rust crashes
            tell(PANIC)
        faulthandler.cancel_dump_traceback_later()
