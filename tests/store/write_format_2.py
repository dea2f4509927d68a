"""How `format_2` and `format_2.json` were written, by the release whose format that is. No test runs this.

python write_format_2.py FOLDER, with that release on the path.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import evalcore
from evalcore.reading.formats.source import Source
from evalcore.view.view import View
from evalcore.workspace.access import Link
from evalcore.workspace.draft import Draft
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.pushing import push
from evalcore.workspace.projects.registry import the_projects
from evalcore.workspace.store import the_store
from tests import pictured, runs
from tests.saving import OWNER, STRANGER, save


def source(name, frame):
    return Source.from_bytes(name, frame.to_csv(index=False).encode())


def figures(opened, view):
    analysis = opened.analysis(view)
    estimates = {key: analysis.metric(key) for key in analysis.catalogue}
    return {"rows": analysis.rows.size} | {key: [one.value, one.low, one.high] for key, one in estimates.items()}


def write(folder):
    os.environ["EVALCORE_DATA"] = str(folder)
    store, rng = the_store(), np.random.default_rng(0)
    scores = save(store, runs.run(rng, runs.rows(rng, 200)))
    view = View(where=("device=phone",)).with_threshold("score", "1", 0.3)
    store.remember_view(OWNER, scores, view)
    store.review(OWNER, scores, [3, 7], {"cause": "Wrong label", "note": "Checked twice", "correction": "1"})
    tokens = [store.share(OWNER, scores, Link("Scores", view, with_rows=rows)).token for rows in (True, False)]

    frame, files = pictured.with_pictures(12)
    archive = pictured.zipped(files, Path(tempfile.mkdtemp()) / "pictures.zip")
    draft = Draft("", [source("animals.csv", frame), Source.from_path(archive)], are_trusted=True)
    pictures = draft.save_unasked(store, OWNER)

    for day in ("2026-03-02", "2026-03-09", "2026-03-16"):
        week = source(f"{day}.csv", runs.run(rng, runs.rows(rng, 300)))
        pushed = push(store, OWNER, [week], {"project": "fraud", "link": True}, "", are_trusted=True)
    tokens.append(pushed["link"].partition("=")[2])
    project = the_projects().find(OWNER, "fraud")
    the_projects().set_view(OWNER, project.id, View(where=("region!=south",), thresholds=(("", "", 0.4),)))

    history = timeline(store, the_projects().get(OWNER, project.id))
    shared = {token: store.open(STRANGER, None, token) for token in tokens}
    return {
        "version": evalcore.__version__,
        "scores": scores,
        "pictures": pictures,
        "project_link": tokens[-1],
        "evaluations": {id: figures(store.open(OWNER, id), store.last_view(OWNER, id)) for id in (scores, pictures)},
        "links": {token: figures(opened, opened.audience.start) for token, opened in shared.items()},
        "runs": {run.name: {"rows": run.record["rows"]} | run.record["metrics"] for run in history.runs},
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.with_suffix(".json").write_text(json.dumps(write(folder)) + "\n")
    (folder / "evalcore.reserve").unlink()
