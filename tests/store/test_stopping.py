"""Guessing and statistics in the server stop for a click, and at the time limit."""

import itertools
import time

import pytest

import evalcore
from evalcore.errors import ServerError
from evalcore.reading.formats.source import Source
from evalcore.reading.labels.extraction import class_finder
from evalcore.util import progress
from evalcore.workspace.draft import Draft
from evalcore.workspace.stopping import limited
from evalcore.workspace.store import Store
from tests import simulated
from tests.saving import OWNER


@pytest.fixture
def slow_machine(monkeypatch):
    """Each look at the clock finds that a minute has gone."""
    monkeypatch.setattr(time, "thread_time", itertools.count(step=60).__next__)


@pytest.fixture
def draft(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))
    return Draft("rows", [Source.from_bytes("rows.csv", simulated.binary().to_csv(index=False).encode())])


def test_guessing_stops_at_the_limit_and_can_be_tried_again(draft, slow_machine, tmp_path, monkeypatch):
    store = Store(tmp_path)
    with progress.muted():
        with pytest.raises(ServerError, match="EVALCORE_COMPUTE_SECONDS"):
            draft.save_unasked(store, OWNER)
        monkeypatch.setenv("EVALCORE_COMPUTE_SECONDS", str(10**9))
        assert draft.save_unasked(store, OWNER)


def test_the_api_has_no_limit(slow_machine):
    assert evalcore.evaluate(simulated.binary(), score="score_a").metric("roc_auc").value > 0.5


@pytest.mark.parametrize("checks", [1, 20, 100])
def test_a_search_that_was_stopped_gives_the_same_findings_afterwards(checks):
    evaluation, told = evalcore.evaluate(simulated.binary(), score="score_a"), itertools.count(1)

    def stop(share, step):
        if next(told) == checks:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(stop), limited():
        str(evaluation.findings())
    assert str(evaluation.findings()) == str(evalcore.evaluate(simulated.binary(), score="score_a").findings())


def test_finding_labels_in_answers_stops_at_the_limit(slow_machine):
    find = class_finder(["yes", "no"])
    with pytest.raises(ServerError, match="EVALCORE_COMPUTE_SECONDS"), progress.muted(), limited():
        [find("I would say yes.") for _ in range(10)]
