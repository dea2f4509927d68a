"""Whole processes: ours, and the peers' in environments of their own."""

import compileall
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.data import WORK
from benchmarks.timing import rounds

HERE = Path(__file__).parent
Command = list[object]
# Without bytecode, imports add seconds to every run.
_UNSET = ("PYTHONDONTWRITEBYTECODE", "OMP_NUM_THREADS")  # the second would hold back Arrow, and not Polars
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in _UNSET}
_ENVIRONMENT["DO_NOT_TRACK"] = "1"


class CommandError(Exception):
    """A measured command failed. The message is its standard error."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak: float
    output: str

    @property
    def result(self) -> Any:
        return json.loads(self.output)


def run(command: Command) -> Run:
    metered = [sys.executable, "-m", "benchmarks.meter", *map(str, command)]
    done = subprocess.run(metered, capture_output=True, text=True, cwd=HERE.parent, env=_ENVIRONMENT)
    if done.returncode:
        raise CommandError(done.stderr.strip() or f"exit status {done.returncode}")
    return Run(**json.loads(done.stdout))


def run_in_turns(repeats: int, *commands: Command) -> list[Run]:
    """Each command's median time and memory."""
    results = [[run(command) for command in commands] for _ in rounds(repeats)]
    return [
        Run(median(done.seconds for done in runs), median(done.peak for done in runs), runs[-1].output)
        for runs in zip(*results, strict=True)
    ]


def ours(*arguments: object) -> Command:
    _compile_ours()
    return [sys.executable, "-m", "evalcore", *arguments]


def peer(environment: str, script: str, *arguments: object) -> Command:
    return [_peer_python(environment), "-m", f"benchmarks.peers.{script}", *arguments]


@cache
def _compile_ours() -> None:
    compileall.compile_dir(HERE.parent / "evalcore", quiet=1)


@cache
def _peer_python(name: str) -> Path:
    folder = WORK / "peers" / name
    python, uv = folder / "bin" / "python", [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, folder], check=True)
    requirements = HERE / "peers" / f"{name}.txt"
    subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", python, "-r", requirements], check=True)
    return python
