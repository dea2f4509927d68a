"""Seeded fuzzing of the parsers. Any input must give a result or an InputError, and do so quickly.

`python -m tests.fuzzing SECONDS [FIRST_SEED]` goes on for longer than the tests do.
"""

import gzip
import io
import json
import pickle
import random
import sys
import time
import traceback
import warnings
import zipfile
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

import evalcore
from evalcore import InputError
from evalcore.analysis.requirements import unmet
from evalcore.options import PUSH_OPTIONS
from evalcore.reading.cost_matrix import read_costs
from evalcore.reading.formats.files import read_table
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.workspace.projects.pushing import moment_of, tags_of
from evalcore.workspace.projects.wire import from_form
from tests import simulated

TOKENS = [
    *"\"',;|\t\n\r\\ #%()[]{}:=<>~*-+.eE/\0\ufeff\u00a0，１²−年é",
    *("\r\n", '""', "NA", "nan", "inf", "-inf", "1e999", "1e-999", "9" * 30, "9" * 5_000, "-0", "0x1f", "1,5", "1.234"),
    *(
        "null",
        "None",
        "true",
        "[]",
        "{}",
        "[[" * 40,
        '{"a":',
        "\\ud800",
        "total",
        "sep=;\n",
        "2024-02-30",
        "0000-01-01",
    ),
    *("31/12/99", "25:61", "9999-12-31 23:59:59+14:00", "score", "actual", "(missing)", "length(", "hour(", " by "),
]
OPTIONS = {
    "where": ["region=north", "amount>=40", "day<2024-03-01", "length(region)>4", "region~nor", "hour(day)=3"],
    "target": ["recall>=0.8", "recall>=80% by region", "f1.low>0.1"],
    "extract": ["class", r"(\d)"],
    "positive": ["1"],
    "cost_fp": ["amount"],
    "by": ["day", "amount"],
    "order": ["0,1"],
    "model": ["a=score_a", "score*"],
    "id": ["id=id"],
    "encoding": ["cp1252"],
}


@cache
def tables():
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=240, freq="7h")
    binary, classes = simulated.binary(240).drop(columns="score_b").assign(day=days), ["cat", "dog", "fox"]
    scores = [dict(zip(classes, row, strict=True)) for row in rng.dirichlet([1, 1, 1], 240).round(4).tolist()]
    truth, sets = rng.choice(classes, 240), [list(map(str, rng.choice(classes, n))) for n in rng.integers(3, size=480)]
    return [
        binary,
        binary.head(12),
        simulated.multiclass(40),
        simulated.multilabel(40),
        simulated.regression(40).drop(columns="pred_b").assign(day=days[:40].strftime("%d/%m/%Y %H:%M")),
        pd.DataFrame({"actual": truth, "scores": scores}),
        pd.DataFrame({"actual": truth, "pred": [[{"label": k, "score": v} for k, v in x.items()] for x in scores]}),
        pd.DataFrame({"actual": rng.integers(3, size=240), "probs": [list(row.values()) for row in scores]}),
        pd.DataFrame({"actual": sets[:240], "predicted": sets[240:]}),
        pd.DataFrame({"actual": truth[:30], "answer": [f"It is a {label}." for label in truth[1:31]]}),
        pd.DataFrame({"actual": ["$1,200.50", "(30)", "12%", "1 234"] * 5, "predicted": ["5 kg", "7 kg"] * 10}),
        pd.DataFrame({"": classes, **{label: [50, 3, 4] for label in classes}}),
    ]


def mutated(text, rng, most=4):
    """Of text or of bytes."""
    for _ in range(rng.randint(1, most)):
        token = rng.choice(TOKENS) if isinstance(text, str) else rng.randbytes(rng.choice([1, 1, 4]))
        at = rng.randint(0, min(len(text), rng.choice([80, len(text), len(text)])))
        end = at + rng.choice([0, 0, 1, len(token), 30])
        text = rng.choice([text[:at] + token + text[end:]] * 8 + [text[:at], text[:end] + text[at:]])
    return text


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@cache
def binary_file(place, kind):
    frame = tables()[place]
    if kind == "npz":
        return written(
            lambda file: np.savez(
                file, **{name: np.array(list(map(str, cells))) for name, cells in frame.items() if name}
            )
        )
    return written(getattr(frame.head(30) if kind == "excel" else frame, f"to_{kind}"))


def damaged_file(rng):
    frame = tables()[place := rng.randrange(len(tables()))]
    kind = rng.choice(
        ["csv"] * 4 + ["cells"] * 4 + ["json", "json", "lines", "parquet", "feather", "excel", "npz", "xml"]
    )
    if kind == "cells":  # the layout stays sound, so that the damage reaches the parsers of values
        frame = frame.astype(str)
        for _ in range(rng.choice([1, 2, 20])):
            at = rng.choice([rng.randrange(len(frame)), len(frame) - 1]), rng.randrange(frame.shape[1])
            frame.iloc[at] = mutated(frame.iloc[at], rng, 2)
        return frame.to_csv(index=False, escapechar="\1").encode()
    if kind == "xml":
        with zipfile.ZipFile(io.BytesIO(binary_file(place, "excel"))) as book:
            parts = {name: book.read(name).decode() for name in book.namelist()}
        return zipped(parts | {"xl/worksheets/sheet1.xml": mutated(parts["xl/worksheets/sheet1.xml"], rng, 2)})
    if kind in ("parquet", "feather", "excel", "npz"):
        return mutated(binary_file(place, kind), rng, 2)
    if kind == "csv":
        text = frame.to_csv(index=rng.random() < 0.2, sep=rng.choice(",,;\t| "), decimal=rng.choice("...,"))
    else:
        orient = "records" if kind == "lines" else rng.choice(["records", "columns", "split", "index"])
        text = frame.to_json(orient=orient, lines=kind == "lines", date_format="iso")
    content = mutated(text, rng).encode(rng.choice(["utf-8"] * 5 + ["utf-16", "cp1252"]), "replace")
    packed = rng.choice([None] * 8 + [gzip.compress(content, mtime=0), zipped({"rows.csv": content})])
    return content if packed is None else rng.choice([packed, mutated(packed, rng, 1)])


def fuzz_file(rng):
    source = Source.from_bytes("rows", damaged_file(rng))
    with suppress(InputError):
        read_costs(source)
    table = read_table(source, FileOptions())
    found = evalcore.evaluate(table)
    text = json.dumps(found.to_dict(), allow_nan=False)
    str(found), found.mistakes(5), found.slices()
    from_worker = pickle.loads(pickle.dumps(table))
    assert json.dumps(evalcore.evaluate(from_worker).to_dict()) == text


def fuzz_option(rng):
    name, frame = rng.choice(list(OPTIONS)), tables()[0]
    text = mutated(rng.choice(OPTIONS[name]), rng, 2)
    for parse in (
        lambda: moment_of(mutated("2026-03-09T10:00+01:00", rng, 2)),
        lambda: tags_of([text]),
        lambda: from_form([(rng.choice(list(PUSH_OPTIONS)), text)], []),
        lambda: unmet(evalcore.evaluate(frame).analysis, mutated("recall.low>=0.9", rng, 2)),
    ):
        with suppress(InputError):
            parse()
    data = Source.from_bytes("rows", frame.to_csv(index=False).encode())
    found = evalcore.evaluate(data, **{name: text}, **({"cost_fn": 1} if name == "cost_fp" else {}))
    json.dumps(found.to_dict(), allow_nan=False)


def fuzz(seed):
    """Whether the input was accepted."""
    with suppress(InputError):
        (fuzz_file if seed % 4 else fuzz_option)(random.Random(seed))
        return True
    return False


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    seed = first = int(sys.argv[2]) if sys.argv[2:] else 0
    end, accepted, faults = time.monotonic() + float(sys.argv[1]), 0, set()
    while (start := time.monotonic()) < end:
        try:
            accepted += fuzz(seed)
            assert time.monotonic() - start < 5, "slow"
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            frames = traceback.extract_tb(error.__traceback__)
            place = [frame for frame in frames if "/evalcore/" in frame.filename or frame is frames[0]][-1]
            if (fault := (place.filename, place.lineno, type(error))) not in faults:
                print(f"Seed {seed}: {place.filename}:{place.lineno}: {error!r:.200}", flush=True)
            faults.add(fault)
        seed += 1
    print(f"{seed - first:,} inputs, {accepted:,} accepted, {len(faults)} kinds of fault")
    sys.exit(bool(faults))
