"""Every row or count of a file is scored, or is accounted for. Otherwise the file is refused."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reader_kit import source

import evalcore
from evalcore.media.album import Album

NOTES = ['"', 'a "b', "x,y", "#1", "total", "error 5", "", " ", "a\tb", "it's", "\\", "accuracy: 1", "two\nlines"]
COUNTS = np.array([[50, 3, 7], [4, 61, 5], [9, 2, 59]])
NAMES = ["big cat", "dog", "fox"]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def npz(**arrays):
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def halves(frame):
    return frame[: len(frame) // 2], frame[len(frame) // 2 :]


def unquoted(frame):
    notes = frame.note.str.replace(r"[\t\n]", " ", regex=True)
    return "note\tactual\tpredicted\n" + "\n".join(notes + "\t" + frame.actual + "\t" + frame.predicted)


def split_arrays(frame):
    parts = dict(zip(("train", "test"), halves(frame), strict=True))
    return npz(
        **{f"{c}_{part}": rows[c].to_numpy(str) for part, rows in parts.items() for c in ("actual", "predicted")}
    )


WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False),
    "semicolons": lambda frame: frame.to_csv(sep=";"),
    "tabs without quoting": unquoted,
    "json lines": lambda frame: frame.to_json(orient="records", lines=True),
    "two lists in json": lambda frame: json.dumps(
        {name: part.to_dict("records") for name, part in zip("ab", halves(frame), strict=True)}
    ),
    "a list for each fold": lambda frame: json.dumps(
        [{"y_true": list(part.actual), "y_pred": list(part.predicted)} for part in halves(frame)]
    ),
    "a log": lambda frame: "\n".join("10:00:01,123 - INFO - True: " + frame.actual + " Predicted: " + frame.predicted),
    "a log of two splits": lambda frame: "\n".join(
        f"{name} results:\n" + "\n".join("Actual: " + part.actual + " -> Predicted: " + part.predicted + " (58%)")
        for name, part in zip(("Train", "Test"), halves(frame), strict=True)
    ),
    "arrays of two splits": split_arrays,
    "shards": lambda frame: zipped({f"part-{n}.csv": part.to_csv(index=False) for n, part in enumerate(halves(frame))}),
    "folders of two splits": lambda frame: zipped(
        {f"{name}/a.csv": part.to_csv(index=False) for name, part in zip(("train", "test"), halves(frame), strict=True)}
    ),
    "crosstab": lambda frame: pd.crosstab(frame.actual, frame.predicted).to_csv(),
    "printed crosstab": lambda frame: str(pd.crosstab(frame.actual, frame.predicted)),
    "counted lines": lambda frame: frame.value_counts(["actual", "predicted"]).to_csv(),
}


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("seed", range(12))
def test_every_row_is_scored_or_accounted_for(form, seed):
    rng = np.random.default_rng(seed)
    size, classes = rng.integers(40, 200), rng.choice(["cat", "error", "loss", "mean", "7", "x y"], 3, replace=False)
    actual = rng.choice(classes, size)
    predicted = np.where(rng.random(size) < 0.6, actual, rng.choice(classes, size))
    frame = pd.DataFrame({"note": rng.choice(NOTES, size), "actual": actual, "predicted": predicted})
    result = evalcore.evaluate(source(WRITERS[form](frame))).to_dict()
    parts = result["split"]["parts"].values() if "split" in result else [result]
    assert sum(part["rows"] for part in parts) == size
    right = sum(part["rows"] * part["metrics"]["accuracy"]["value"] for part in parts if "accuracy" in part["metrics"])
    assert right == pytest.approx(np.sum(actual == predicted))
    if "splits" in form:
        assert result["rows"] == size - size // 2


def frame_of(counts, rows=NAMES, columns=NAMES):
    return pd.DataFrame(counts, pd.Index(rows, name="actual"), pd.Index(columns, name="predicted"))


MATRICES = {
    "NumPy's print": (f"Confusion matrix:\n{COUNTS}\n", {"matrix": "rows"}),
    "NumPy's repr": (repr(COUNTS), {"matrix": "rows"}),
    "JSON": (json.dumps(COUNTS.tolist()), {"matrix": "rows"}),
    "pandas' print": (str(frame_of(COUNTS)), {}),
    "R's print": ("          Reference\nPrediction  a  b  c\n a 50 4 9\n b 3 61 2\n c 7 5 59\n", {}),
    "a drawn table": ("Predicted | 0 | 1 | 2\n---\nActual 0 | 50 3 7\nActual 1 | 4 61 5\nActual 2 | 9 2 59", {}),
    "Weka": (" a b c <-- classified as\n 50 3 7 | a = x\n 4 61 5 | b = y\n 9 2 59 | c = z\n", {}),
    "printed with sides": (
        str(pd.DataFrame(COUNTS, *([f"{s} {n}" for n in "abc"] for s in ("Actual", "Predicted")))),
        {},
    ),
    "no row names": (pd.DataFrame(COUNTS, columns=["pred_0", "pred_1", "pred_2"]).to_csv(index=False), {}),
    "a column of rates": (frame_of(COUNTS).assign(**{"class.error": 0.17}).to_csv(), {}),
    "three decimals": (frame_of(COUNTS * 1.0).to_csv(float_format="%.3f"), {}),
    "capitals and a last separator": (
        frame_of(COUNTS, columns=[n.upper() for n in NAMES]).to_csv().replace("\n", ",\n"),
        {},
    ),
    "one decimal": (frame_of(COUNTS * 1.0).to_csv(), {}),
    "names that end alike": (
        frame_of(COUNTS, *([f"{side} {name} risk" for name in "abc"] for side in ("Actual", "Predicted"))).to_csv(),
        {},
    ),
}


@pytest.mark.parametrize("form", MATRICES)
def test_a_matrix_keeps_its_counts_and_its_sides(form):
    content, options = MATRICES[form]
    confusion = evalcore.evaluate(source(content), **options).to_dict()["confusion"]
    assert [list(line.values()) for line in confusion.values()] == COUNTS.tolist()


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("TP,FN,FP,TN\n1,0,0,1\n", 2),
        ("TN=85, FP=10, FN=5, TP=50", 150),
        ("actual;a;b\na;50.000;312\nb;7;1.204\n", 51_523),
        ("actual,predicted,count\na,a,1\na,b,0\nb,a,0\nb,b,1\n", 2),
    ],
)
def test_small_and_large_counts(content, rows):
    assert evalcore.evaluate(source(content)).to_dict()["rows"] == rows


@pytest.mark.parametrize("counts", [COUNTS / 2, (100 * COUNTS / COUNTS.sum(axis=0)).round(1), COUNTS / 200])
def test_a_matrix_with_a_fraction_is_refused(counts):
    with pytest.raises(evalcore.InputError, match="shares"):
        evalcore.evaluate(source(frame_of(counts).to_csv()))


def test_an_array_of_another_length_is_named():
    content = npz(y_true=np.arange(30) % 2, y_pred=np.arange(30) // 2 % 2, history=np.zeros(90))
    result = evalcore.evaluate(source(content)).to_dict()
    assert (result["rows"], "“history”" in " ".join(result["notices"])) == (30, True)


def test_a_delta_table_is_refused():
    table = zipped({"part-0.csv": "actual,predicted\n1,1\n", f"_delta_log/{0:020}.json": "{}"})
    with pytest.raises(evalcore.InputError, match="Delta"):
        evalcore.evaluate(source(table))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["貓咪/照片一.png", "狗/許功蓋.png"]),
        ("cp950", ["貓咪/照片一.png", "小狗/許功蓋的照片.png"]),
        ("gbk", ["猫咪/照片一.png", "小狗/我们的照片.png"]),
    ],
)
def test_names_in_a_zip_archive_without_the_utf8_flag(encoding, names):
    picture = io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    stand_ins = [f"{number}".ljust(len(name.encode(encoding)), "~") for number, name in enumerate(names)]
    content = zipped(dict.fromkeys(stand_ins, picture.getvalue()))
    for stand_in, name in zip(stand_ins, names, strict=True):
        content = content.replace(stand_in.encode(), name.encode(encoding))
    album = Album.of_zip(lambda: io.BytesIO(content))
    assert (album.names, album.read(1)) == (names, picture.getvalue())


@pytest.mark.parametrize("content", ["40,10\n20,30\n", "40,20\n10,30\n", "[[40 10]\n [25 30]]"])
def test_equal_classes_or_numpys_brackets_tell_the_side_of_the_truth(content):
    assert evalcore.evaluate(source(content)).to_dict()["confusion"]["0"] == {"0": 40, "1": 10}
