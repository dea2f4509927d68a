"""Reads each file of a folder with nothing named, and holds the result against the values in sources.jsonl.

    python -m benchmarks.real_files FOLDER [--set NAME] [--each]

The folder holds the files under the names that sources.jsonl gives them. It also says where each comes from.
"""

import argparse
import hashlib
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from evalcore.analysis.model import Analysis
from evalcore.errors import AmbiguousError, InputError
from evalcore.present.tasks import presenter_of
from evalcore.workspace.ingest import load

SOURCES = Path(__file__).with_name("sources.jsonl")
OUTCOMES = RIGHT, INCOMPLETE, FAIR, NEEDLESS, REFUSED, WRONG = (
    "right at once",
    "right, but a model or a score is unused",
    "fair question",
    "needless question",
    "refused",
    "silently wrong",
)
_METRICS = ("accuracy", "roc_auc", "mae", "micro_f1", "entity_f1")
_TOLERANCE = 1e-4  # relative, since a file's own scores may be rounded


def values_of(analysis: Analysis) -> dict[str, float | None]:
    values = {key: analysis.metric(key).value for key in _METRICS if key in analysis.catalogue}
    if "f1" in analysis.catalogue:
        values["micro_f1"] = analysis.catalogue["f1"].estimate(analysis.summary, "micro").value
    unanswered = presenter_of(analysis).json().get("unanswered", 0)
    known = {key: value for key, value in values.items() if value is not None}
    return known | {"rows": analysis.rows.size, "unanswered": unanswered}


def agrees(got: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """On the rows, and on every metric that both have. A repository may skip the unanswered rows."""
    if got["unanswered"] and got["rows"] - got["unanswered"] == wanted["rows"]:
        got = {"rows": wanted["rows"], "accuracy": got["accuracy"] * got["rows"] / wanted["rows"]}
    shared = [key for key in _METRICS if key in got and wanted.get(key) is not None]
    are_close = all(math.isclose(got[key], wanted[key], rel_tol=_TOLERANCE, abs_tol=1e-9) for key in shared)
    return bool(shared) and are_close and got["rows"] == wanted["rows"]


def outcome(path: Path, source: dict[str, Any]) -> tuple[str, str]:
    """With what evalcore said."""
    try:
        analysis = load([path])
        read = [values_of(analysis.changed(model=name)) for name in analysis.dataset.models]
    except AmbiguousError as question:
        return FAIR if source["ambiguous"] else NEEDLESS, str(question)
    except InputError as refusal:
        return REFUSED, str(refusal)
    wanted = [{"rows": source["rows"]} | model for model in source["models"]]
    said = f"{analysis.dataset.reading} {read[:3]}"
    if not all(any(agrees(got, model) for model in wanted) for got in read):
        return WRONG, said
    truths = {model.get("truth") for model in wanted if agrees(read[0], model)}

    def is_read(model: dict[str, Any]) -> bool:
        keys = {key for key in _METRICS if model.get(key) is not None}
        return any(agrees(got, model) and keys <= got.keys() for got in read)

    return RIGHT if all(is_read(model) for model in wanted if model.get("truth") in truths) else INCOMPLETE, said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", action="append", help="only the files of this set")
    parser.add_argument("--each", action="store_true", help="say what became of each file that was not right")
    arguments = parser.parse_args()
    counts = Counter[str]()
    for source in map(json.loads, SOURCES.read_text().splitlines()):
        path = arguments.folder / source["file"]
        if arguments.set and source["set"] not in arguments.set:
            continue
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != source["sha256"]:
            counts["absent, or another version"] += 1
            continue
        result, said = outcome(path, source)
        counts[result] += 1
        if arguments.each and result != RIGHT:
            print(f"{source['file']}: {result}. {said}")
    for result in dict.fromkeys([*OUTCOMES, *counts]):
        print(f"{counts[result]:4}  {result}")


if __name__ == "__main__":
    main()
