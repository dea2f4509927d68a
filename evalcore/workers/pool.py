"""The server's side: a few workers, taken in turn, each watched for its memory and its time."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from evalcore import settings
from evalcore.errors import InputError, ServerError, TooLargeError
from evalcore.util import priority, progress
from evalcore.util.messages import message
from evalcore.util.wording import counted, file_size
from evalcore.workers.child import NO_MEMORY, PANIC, PART, PROGRESS, REFUSAL, RESULT, STARTED

T = TypeVar("T")

LONGEST_WAIT_SECONDS = 300  # for memory, once a file has been read
READING = message("Reading the file")
_POLL_SECONDS = 0.005  # a parser can take much memory between two looks
_SHORT_SECONDS = 0.3  # a job that may be part of a click is never paused
_KEPT_BYTES = 300 * settings.MB  # a larger worker is ended after its job, which frees its memory for certain
_CRASH_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP")
_CRASH_STATUSES = {-getattr(signal, name) for name in _CRASH_SIGNALS if hasattr(signal, name)}
_FIRST_WINDOWS_CRASH = 0xC0000000
_DAMAGED = message("The reader stopped on this file, which is probably damaged. Export it again.")


class CrashError(InputError):
    """The worker died on this input."""


class _Worker:
    def __init__(self, modules: str, pauses_for_clicks: bool) -> None:
        self._pauses_for_clicks = pauses_for_clicks
        paths = [*map(os.path.abspath, sys.path), str(Path(__file__).parents[2])]
        script = f"import sys; sys.path[:] = sys.argv[1:]; import evalcore.workers.child as c; c.serve({modules!r})"
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
        try:
            self._process = psutil.Popen(
                [sys.executable, "-P", "-c", script, *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                pipesize=2**20,
            )
        except OSError as error:
            raise ServerError(
                message("The server could not start a reader ({cause}). Try again later.", cause=error.strerror)
            ) from error
        # In a Windows virtual environment, that process is only a launcher. The one that works will say who it is.
        self._working: psutil.Process = self._process
        self._pipes = ThreadPoolExecutor(1)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(self._working.memory_info().rss)
        return 0

    def end(self) -> None:
        for process in (self._working, self._process):
            with suppress(psutil.Error):
                process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            self._pipes.submit(pipe.close)
        self._pipes.shutdown(wait=False)

    def _send(self, job: object) -> None:
        pickle.dump(job, self._process.stdin, protocol=5)
        self._process.stdin.flush()

    def run(self, work: Callable[..., T], arguments: tuple[object, ...], take: Callable[[Any], object]) -> T:
        variables = {name: value for name, value in os.environ.items() if name.startswith("EVALCORE_")}
        seconds = settings.WORKER_SECONDS.value
        share, step = 0.0, READING
        start = time.monotonic()
        deadline = start + seconds
        lifetime = 2 * seconds + LONGEST_WAIT_SECONDS  # before and after a part, and the wait between
        self._pipes.submit(self._send, (variables, lifetime, work, arguments))
        while True:
            reply = self._pipes.submit(pickle.load, self._process.stdout)
            while not wait([reply], _POLL_SECONDS).done:
                self._check(deadline)
                is_long = time.monotonic() > start + _SHORT_SECONDS
                if self._pauses_for_clicks and is_long and priority.is_click_waiting():
                    self._pause()
                progress.report(share, step)  # a page can be stopped only while it is told something
            if isinstance(reply.exception(), EOFError | pickle.UnpicklingError):
                raise self._cause_of_death()
            kind, *content = reply.result()
            if kind == RESULT:
                result: T = content[0]
                return result
            if kind == STARTED:
                with suppress(psutil.Error):  # if it has died already, the next reply says so
                    self._working = psutil.Process(content[0])
                continue
            if kind not in (PROGRESS, PART):
                raise _failure(kind, content)
            self._check(deadline)
            if kind == PROGRESS:
                share, step = content
                progress.report(share, step)
            else:  # what follows waits in the pipe meanwhile
                take(*content)
                deadline = time.monotonic() + seconds

    def _cause_of_death(self) -> InputError:
        """A parser that trips over a file ends by one of a few signals. Any other end came from outside."""
        status = 0
        with suppress(psutil.TimeoutExpired):
            status = self._process.wait(5) or 0
        if status in _CRASH_STATUSES or status >= _FIRST_WINDOWS_CRASH:
            return CrashError(_DAMAGED)
        return ServerError(
            message(
                "The server's reader was stopped before it had finished, perhaps because the machine ran out of "
                "memory. Try again, and tell whoever runs the server if it happens again."
            )
        )

    def _pause(self) -> None:
        with suppress(psutil.Error):
            self._working.suspend()
            priority.wait_for_clicks()
            self._working.resume()

    def _check(self, deadline: float) -> None:
        if self.memory > settings.WORKER_BYTES.value:
            raise _too_much_memory()
        if time.monotonic() > deadline:
            limit = settings.WORKER_SECONDS
            raise TooLargeError(
                counted(
                    "Reading the file took over {count} second, which is this server's limit ({variable}). "
                    "Parquet and CSV are read fastest.",
                    "Reading the file took over {count} seconds, which is this server's limit ({variable}). "
                    "Parquet and CSV are read fastest.",
                    limit.value,
                    variable=limit.variable,
                )
            )


def _failure(kind: str, content: list[Any]) -> InputError:
    if kind == REFUSAL:
        error_class: type[InputError] = content[0]
        question = content[1]
        return error_class(question.evidence, **question.options)
    if kind == NO_MEMORY:
        return _too_much_memory()
    if kind == PANIC:
        return CrashError(_DAMAGED)
    return ServerError(
        message(
            "The reading failed because of a bug in evalcore ({error}). Tell whoever runs the server, whose log has "
            "the details.",
            error=content[0],
        )
    )


def _too_much_memory() -> TooLargeError:
    limit = settings.WORKER_BYTES
    return TooLargeError(
        message(
            "Reading the file takes over {size} of memory, which is this server's limit ({variable}). "
            "Keep fewer rows or columns.",
            size=file_size(limit.value),
            variable=limit.variable,
        )
    )


class WorkerPool:
    """Workers that have imported these `modules`. Jobs are served in the order in which they came.

    With `pauses_for_clicks`, a long job is suspended while a page is drawn. Its caller must hold no cache's lock.
    """

    def __init__(self, modules: str, *, pauses_for_clicks: bool = False) -> None:
        self._modules = modules
        self._pauses_for_clicks = pauses_for_clicks
        self._idle: list[_Worker] = []
        self._line: list[object] = []  # a ticket for each job that runs or waits
        self._changed = threading.Condition()

    def warm_up(self) -> None:
        """Starts a worker ahead of its job. If that fails, the job will say so."""
        with suppress(ServerError), self._changed:
            if not self._idle and len(self._line) < settings.WORKERS.value:
                self._idle.append(_Worker(self._modules, self._pauses_for_clicks))

    def run(self, work: Callable[..., T], *arguments: object, take: Callable[[Any], object] = lambda part: None) -> T:
        """`take` gets each part that the work sends ahead. Whatever a progress listener raises ends the job."""
        with self._turn():
            with self._changed:
                self._idle = [worker for worker in self._idle if worker.is_alive]
                worker = self._idle.pop() if self._idle else _Worker(self._modules, self._pauses_for_clicks)
            is_sound = False
            try:
                result = worker.run(work, arguments, take)
                is_sound = True
            except InputError as error:
                is_sound = not isinstance(error, TooLargeError | CrashError | ServerError)
                raise
            finally:
                if is_sound and worker.memory < _KEPT_BYTES:
                    with self._changed:
                        self._idle.append(worker)
                else:
                    worker.end()
        return result

    @contextmanager
    def _turn(self) -> Iterator[None]:
        ticket = object()
        with self._changed:
            self._line.append(ticket)
        try:
            while (ahead := self._line.index(ticket)) >= max(settings.WORKERS.value, 1):
                step = counted(
                    "Waiting for {count} other file to be read", "Waiting for {count} other files to be read", ahead
                )
                progress.report(0, step)
                with self._changed:
                    self._changed.wait(0.1)
            yield
        finally:
            with self._changed:
                self._line.remove(ticket)
                self._changed.notify_all()
