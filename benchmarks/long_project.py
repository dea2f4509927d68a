"""What a project of many runs costs a server with little memory: `python -m benchmarks.long_project [RUNS]`."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from benchmarks.markdown import duration, table
from evalcore import settings
from evalcore.reading.formats.source import Source
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.pushing import push
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.store import Store
from tests import runs
from tests.saving import OWNER, STRANGER


def measured(step: str, work: Callable[[], object]) -> list[str]:
    start, cpu_start = time.perf_counter(), time.process_time()
    work()
    times = duration(time.perf_counter() - start), duration(time.process_time() - cpu_start)
    return [step, *times, f"{psutil.Process().memory_info().rss // settings.MB:,} MiB"]


def long_project(count: int) -> str:
    rng = np.random.default_rng(0)

    def new_run() -> list[Source]:
        return [Source.from_bytes("run.csv", runs.run(rng, runs.rows(rng, 300)).to_csv(index=False).encode())]

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(EVALCORE_DATA=folder, EVALCORE_CACHE_MB="512")
        store = Store(Path(folder))
        pushes = [
            measured(f"Push {number}", lambda: push(store, OWNER, new_run(), {"project": "long"}, ""))
            for number in range(1, count + 1)
        ]
        (project,) = Projects(store).all(OWNER)
        lines = [
            *(pushes[number - 1] for number in sorted({10, 123, count}) if number <= count),
            measured("History for one group", lambda: timeline(store, project, ("region=south",))),
            measured("Another user's first push", lambda: push(store, STRANGER, new_run(), {"project": "tiny"}, "")),
        ]
    return table(["Step", "Time", "Server's CPU time", "Server's memory"], lines)


if __name__ == "__main__":
    print(long_project(int(sys.argv[1]) if sys.argv[1:] else 500))
