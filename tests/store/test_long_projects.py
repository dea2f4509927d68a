"""A project's runs make way in memory like any other evaluation."""

import gc
import weakref

import numpy as np
import pytest

from evalcore.reading.formats.source import Source
from evalcore.view.view import View
from evalcore.workspace import memory
from evalcore.workspace.projects.history import rivals, timeline
from evalcore.workspace.projects.pushing import push
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.store import Store
from tests import runs
from tests.saving import OWNER, STRANGER, save


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))
    monkeypatch.setattr(memory, "ledger", memory.Ledger())
    monkeypatch.setattr(memory, "excess", lambda: -(2**40))
    return Store(tmp_path)


@pytest.mark.parametrize("has_same_rows", [False, True])
def test_a_compared_run_does_not_keep_the_one_before_it_in_memory(tmp_path, has_same_rows):
    rng, store = np.random.default_rng(0), Store(tmp_path)
    first = runs.rows(rng, 300)
    ids = [save(store, runs.run(rng, rows)) for rows in (first, first if has_same_rows else runs.rows(rng, 300))]
    before, after = (store.open(OWNER, id) for id in ids)
    assert rivals(before, after, View()).dataset is rivals(before, after, View()).dataset
    table = weakref.ref(before.dataset.files[0])
    del before
    store.delete(OWNER, ids[0])
    gc.collect()
    assert table() is None


def test_a_project_larger_than_the_memory_keeps_nobody_waiting(store, monkeypatch):
    def pushed(visitor):
        file = runs.run(rng, runs.rows(rng, 300)).to_csv(index=False).encode()
        return push(store, visitor, [Source.from_bytes("run.csv", file)], {"project": "long"}, "")

    rng = np.random.default_rng(0)
    monkeypatch.setenv("EVALCORE_CACHE_MB", "20")  # four runs
    monkeypatch.setattr(memory, "LONGEST_WAIT_SECONDS", 0)
    monkeypatch.setattr(memory, "_SAVED_WAIT_SECONDS", 0)
    for _ in range(8):
        pushed(OWNER)
    history = timeline(store, Projects(store).find(OWNER, "long"), ("region=south",))
    assert all(run.record["rows"] for run in history.runs)
    assert pushed(STRANGER)["run"] == "run"
    assert memory.ledger.claimed <= 20 * 2**20


def test_small_tables_make_way_many_at_a_time(store, monkeypatch):
    class Keeper:
        def __init__(self):
            self.claims, self.times_asked = [], 0

        @property
        def size(self):
            return sum(claim.size for claim in self.claims)

        def shrink(self, size):
            before = self.size
            self.times_asked += 1
            while before - self.size < size:
                del self.claims[0]
            return before - self.size

    monkeypatch.setenv("EVALCORE_CACHE_MB", "512")
    memory.ledger.register(keeper := Keeper())
    for _ in range(128 + 32):
        keeper.claims.append(memory.claim_for_saved(4 * 2**20))
    assert keeper.times_asked == 2
