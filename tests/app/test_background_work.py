"""What the server does while nobody clicks."""

import asyncio
import threading
import time

import pytest

from evalcore.analysis.slices import blind_spots, error_slices
from evalcore.server import guard, held
from evalcore.ui.shell import prefetch
from evalcore.workspace.ingest import load
from evalcore.workspace.store import Store
from tests import simulated
from tests.analyses import analyse
from tests.saving import save


def prefetched(analysis):
    before = set(threading.enumerate())
    prefetch.start(analysis)
    started = set(threading.enumerate()) - before
    for thread in started:
        thread.join()
    return bool(started)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("task", simulated.TABLES)
def test_the_next_pages_of_a_large_file_are_worked_out_ahead(monkeypatch, task):
    analysis = load([simulated.TABLES[task]()])
    assert not prefetched(analysis)
    monkeypatch.setattr(prefetch, "_FEWEST_ROWS", 100)
    assert prefetched(analysis)
    monkeypatch.setattr(blind_spots, "Search", None)
    monkeypatch.setattr(error_slices, "Search", None)
    assert analysis.weak_slices().tried


def test_a_view_that_fails_does_not_block_later_prefetching(monkeypatch):
    monkeypatch.setattr(prefetch, "_FEWEST_ROWS", 100)
    analysis = analyse(simulated.binary(), model="score_a")
    assert prefetched(analysis.changed(cost_fp=1, cost_fn="region"))
    assert prefetched(analysis)


def test_retention_is_applied_while_nobody_visits(store, tmp_path, monkeypatch):
    async def serve():
        async with guard.housekeeping(None):
            await asyncio.sleep(0.1)
            assert list(tmp_path.glob("data/files/*"))
            later = time.time() + 2 * 86_400
            monkeypatch.setattr(time, "time", lambda: later)
            while list(tmp_path.glob("data/files/*")):
                await asyncio.sleep(0.01)

    save(store, simulated.binary())
    monkeypatch.setenv("EVALCORE_RETENTION_DAYS", "1")
    monkeypatch.setattr(guard, "_SWEEP_SECONDS", 0.01)
    asyncio.run(asyncio.wait_for(serve(), 60))


@pytest.mark.parametrize("chore", [(held, "forget_closed_pages"), (Store, "sweep")])
def test_no_error_ends_the_housekeeping(store, monkeypatch, chore):
    def fail(*_):
        tries.append(1)
        raise RuntimeError

    async def serve():
        async with guard.housekeeping(None):
            while len(tries) < 3:
                await asyncio.sleep(0.01)

    tries = []
    monkeypatch.setattr(*chore, fail)
    monkeypatch.setattr(guard, "_SWEEP_SECONDS", 0.01)
    monkeypatch.setattr(guard, "_FORGET_SECONDS", 0.01)
    asyncio.run(asyncio.wait_for(serve(), 20))
