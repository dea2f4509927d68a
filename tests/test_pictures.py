"""Pictures, embeddings and whole texts, from the file to the store."""

import base64
import html
import io
import os
import signal

import numpy as np
import pandas as pd
import psutil
import pytest
from PIL import ExifTags, Image

from evalcore import InputError, evaluate, report
from evalcore.analysis.errors.cases import neighbours
from evalcore.analysis.errors.causes import cause_estimates
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import Review
from evalcore.errors import WithheldError
from evalcore.media import imaging
from evalcore.present.cases import cases
from evalcore.present.sections.slices import weak_slices_section
from evalcore.reading.formats.source import Source
from evalcore.tables.table import CLUSTER
from evalcore.view.view import View
from evalcore.workspace.access import DeniedError, Link
from evalcore.workspace.draft import Draft
from evalcore.workspace.store import Store
from tests import pictured, simulated
from tests.analyses import analyse
from tests.saving import OWNER, STRANGER

FRAME, FILES = pictured.with_pictures(600)


@pytest.fixture
def archive(tmp_path):
    return pictured.zipped(FILES, tmp_path / "pictures.zip")


def shown(analysis, rows=(0, 1, 2), chosen=None):
    return cases(analysis, analysis.summary, np.array(rows), chosen)


def saved(store, tmp_path, archive):
    sources = [Source.from_path(path) for path in (archive, simulated.written(FRAME, tmp_path))]
    return Draft("", sources).save_unasked(store, OWNER)


def test_blurred_pictures_are_named_first(archive):
    result = evaluate(FRAME, images=archive)
    first = result.slices().iloc[0]
    assert first["columns"] == ["picture sharpness"]
    assert "blurred" in first.description
    assert first.rate > 3 * first.rate_elsewhere
    assert "blurred" in result.findings().to_dict()["findings"][0]["sentence"]


def test_every_way_of_giving_pictures_shows_the_same(tmp_path, archive):
    frame, contents = FRAME.drop(columns="file"), list(FILES.values())
    (tmp_path / "val").mkdir()
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    frame.assign(image=[{"bytes": b, "path": n} for n, b in FILES.items()]).to_parquet(tmp_path / "hub.parquet")
    uris = frame.assign(image=[f"data:image/jpeg;base64,{base64.b64encode(b).decode()}" for b in contents])
    expected = [imaging.data_uri(imaging.scaled(content, 224)) for content in contents[:3]]
    for analysis in (
        analyse(FRAME, images=archive),
        analyse(FRAME, images=tmp_path / "val"),
        analyse(tmp_path / "hub.parquet"),
        analyse(simulated.written(uris, tmp_path)),
    ):
        assert [case["picture"] for case in shown(analysis)] == expected
    assert set(evaluate(uris).mistakes().image) == {"(picture)"}


def test_missing_pictures_are_counted_and_none_stands_in_for_another(tmp_path):
    frame = FRAME[:40].assign(file=[f"/srv/{kind}/{n}.jpg" for kind in ("cat", "dog") for n in range(20)])
    files = {path[5:]: FILES["val/0.jpg"] for path in frame.file[:-3]}
    result = evaluate(frame, images=pictured.zipped(files, tmp_path / "a.zip"))
    assert "No picture was found for 3 rows" in str(result.to_dict()["notices"])
    assert [bool(case["picture"]) for case in shown(result.analysis, (19, 39))] == [True, False]


def test_a_path_in_a_cell_is_never_read(tmp_path, archive):
    (tmp_path / "secret.jpg").write_bytes(FILES["val/0.jpg"])
    frame = FRAME.assign(file=[str(tmp_path / "secret.jpg"), *FRAME.file[1:]])
    assert analyse(frame).dataset.pictures is None
    assert shown(analyse(frame, images=archive))[0]["picture"] == ""


def test_a_broken_or_huge_picture_gets_a_placeholder(tmp_path):
    Image.new("1", (9_000, 9_000)).save(huge := io.BytesIO(), "PNG")
    files = FILES | {"val/0.jpg": b"<svg onload=alert(1)>", "val/1.jpg": huge.getvalue()}
    analysis = analyse(FRAME, images=pictured.zipped(files, tmp_path / "a.zip"))
    assert [bool(case["picture"]) for case in shown(analysis)] == [False, False, True]
    assert analysis.weak_slices().found
    assert "The pictures of 2 rows could not be measured" in str(weak_slices_section(analysis))


def killed(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_is_told_of_and_leaves_no_picture_broken(tmp_path, monkeypatch):
    archive = pictured.zipped(dict(list(FILES.items())[:8]), tmp_path / "a.zip")
    id = saved(store := Store(tmp_path / "data"), tmp_path, archive)
    analysis = store.open(OWNER, id).analysis(View())
    with monkeypatch.context() as patch:
        patch.setattr(imaging, "_each", killed)
        assert shown(analysis, [0])[0]["picture"] == ""
        during = str(weak_slices_section(analysis))
    assert shown(analysis, [0])[0]["picture"]
    assert analysis.dataset.table["picture size"].cells.null_count == len(FRAME) - 8
    assert "picture size" in analysis.weak_slices().searched
    assert "The pictures could not be measured" in during


def test_a_deleted_archive_is_not_held_open_by_a_page_that_showed_it(tmp_path, archive):
    id = saved(store := Store(tmp_path / "data"), tmp_path, archive)
    analysis = store.open(OWNER, id).analysis(View())
    assert shown(analysis)[0]["picture"]
    inodes = {path.stat().st_ino for path in (tmp_path / "data" / "files").glob("*.original")}
    assert inodes and not inodes & {os.fstat(file.fd).st_ino for file in psutil.Process().open_files()}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../0.jpg": b"x"}, "lies outside it"),
        ({"/etc/0.jpg": b"x"}, "lies outside it"),
        ({"0.jpg": bytes(3 * 2**20)}, "over the limit"),
        ({"notes.txt": b"x"}, "no picture among"),
        ({"other.jpg": b"x"}, "No column names"),
    ],
)
def test_an_unusable_archive_is_refused(tmp_path, monkeypatch, files, message):
    monkeypatch.setenv("EVALCORE_MAX_UNPACKED_MB", "2")
    with pytest.raises(InputError, match=message):
        evaluate(FRAME, images=pictured.zipped(files, tmp_path / "a.zip"))


def test_only_a_report_with_rows_has_pictures(tmp_path, archive):
    for with_rows in (False, True):
        report(evaluate(FRAME, images=archive), tmp_path / "r.html", with_rows=with_rows)
        page = html.unescape((tmp_path / "r.html").read_text())
        assert ("data:image/jpeg;base64,/9j" in page) == with_rows
        assert "blurred" in page


def test_pictures_obey_links_and_go_with_their_evaluation(tmp_path, archive):
    store = Store(tmp_path / "data")
    id = saved(store, tmp_path, archive)
    assert store.library(OWNER)[0].bytes > archive.stat().st_size
    without, whole = (store.share(OWNER, id, Link("T", View(), with_rows=flag)) for flag in (False, True))
    restarted = Store(tmp_path / "data")
    assert shown(restarted.open(STRANGER, None, whole.token).analysis(View()))[0]["picture"]
    with pytest.raises(WithheldError):
        shown(restarted.open(STRANGER, None, without.token).analysis(View()))
    store.revoke(OWNER, id, whole.token)
    with pytest.raises(DeniedError):
        restarted.open(STRANGER, None, whole.token)
    store.delete(OWNER, id)
    assert list((tmp_path / "data" / "files").iterdir()) == []


def test_thumbnails_and_measures_are_made_once(tmp_path, archive, monkeypatch):
    def looked_at(store):
        analysis = store.open(OWNER, id).analysis(View())
        return shown(analysis), analysis.weak_slices().found[0].description

    id = saved(store := Store(tmp_path / "data"), tmp_path, archive)
    first = looked_at(store)
    monkeypatch.delattr(imaging, "_opened")
    assert looked_at(Store(tmp_path / "data")) == first


def test_pictures_count_toward_the_quota(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_OWNER_QUOTA_MB", "1")
    archive = pictured.zipped(FILES | {"big.jpg": np.random.default_rng(0).bytes(2**20)}, tmp_path / "a.zip")
    assert saved(store := Store(tmp_path / "data"), tmp_path, archive) is None
    assert store.library(OWNER) == []


def test_an_embeddings_weak_region_is_named_with_its_words():
    frame, is_weak = pictured.with_embedding()
    frame["text"] = [
        f"case {n} is about {'refunds' if w and n % 2 else 'things'} of some kind" for n, w in enumerate(is_weak)
    ]
    analysis = analyse(frame)
    first = analysis.weak_slices().found[0]
    inside = first.conditions[0].matches(analysis.dataset.table)
    assert list(first.columns) == [CLUSTER]
    assert is_weak[inside].mean() > 0.9
    assert first.keywords == ("refunds",)
    assert is_weak[neighbours(analysis, analysis.summary, int(np.argmax(is_weak)))].all()


def test_clusters_do_not_depend_on_the_answers_or_on_how_vectors_are_written(tmp_path):
    frame, _ = pictured.with_embedding(300)
    frame["embedding"] = [vector.round(3).tolist() for vector in frame.embedding]
    spread = pd.DataFrame(list(frame.embedding)).add_prefix("emb_").join(frame.drop(columns="embedding"))
    tables = (frame, frame.assign(prediction="cat"), simulated.written(frame, tmp_path), spread)
    first, *others = (analyse(table).dataset.table[CLUSTER].texts.to_pylist() for table in tables)
    assert others == [first] * 3


def test_a_raw_answer_stands_whole_beside_its_label_with_the_search_marked():
    answers = ["I would say that this is positive, " + "really " * 300, "Surely it is negative overall."] * 10
    analysis = analyse({"label": ["negative", "positive"] * 10, "prediction": answers}, extract="class")
    (case,) = shown(analysis, [0], RowFilter(search="WOULD"))
    assert ("Predicted", "positive") in case["facts"]
    ((_, pieces),) = case["texts"]
    assert pieces[1] == "would"
    assert "".join(pieces).strip() == answers[0].strip()


def test_a_random_sample_gives_each_causes_share_and_what_a_cure_would_bring():
    covered = []
    for seed in range(40):
        frame = pictured.answers(rng := np.random.default_rng(seed), np.full(2_000, 0.3))
        analysis, is_dark = analyse(frame), rng.random(2_000) < 0.4
        sample = analysis.select(RowFilter(is_random=True)).page(0, 60).tolist()
        estimates = cause_estimates(analysis, {row: Review("dark" if is_dark[row] else "other") for row in sample})
        dark = next(estimate for estimate in estimates if estimate.cause == "dark")
        is_wrong = (frame.label != frame.prediction).to_numpy()
        assert dark.share.value == pytest.approx(is_dark[sample].mean())
        assert dark.cured.value == pytest.approx(1 - is_wrong.mean() * (1 - dark.share.value), abs=0.001)
        covered.append(dark.cured.low <= 1 - (is_wrong & ~is_dark).mean() <= dark.cured.high)
    assert np.mean(covered) >= 0.85


def test_rows_picked_by_eye_give_no_estimate():
    analysis = analyse(simulated.multiclass())
    worst = analysis.select(RowFilter()).page(0, 30).tolist()
    assert cause_estimates(analysis, {row: Review("wrong label") for row in worst}) == []


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def test_dark_pictures_are_called_dark_and_not_blurred():
    rng = np.random.default_rng(0)
    is_dark = rng.random(900) < 0.15
    greys = (rng.integers(60, 200, (32, 32)) * (0.08 if dark else 1) for dark in is_dark)
    files = [encoded(Image.fromarray(grey.astype(np.uint8)), "JPEG", quality=50) for grey in greys]
    result = evaluate(pd.DataFrame({"image": files, **pictured.answers(rng, np.where(is_dark, 0.5, 0.08))}))
    assert np.isnan(result.analysis.dataset.table["picture sharpness"].quantities()[is_dark]).all()
    assert len(result.slices()) and "blurred" not in str(result.weak_slices())


def test_deep_pictures_share_one_scale_and_are_turned_upright():
    rng, turned = np.random.default_rng(0), Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    deep = (Image.fromarray(rng.integers(0, top, (20, 40)).astype(np.uint16)) for top in (4_000, 400))
    files = [encoded(image, exif=turned) for image in deep]
    table = analyse(pd.DataFrame({"image": files, "label": ["a", "b"], "prediction": ["a", "a"]})).dataset.table
    assert table["picture brightness"].quantities() == pytest.approx([50, 5], abs=2)
    assert table["picture shape"].quantities().tolist() == [0.5, 0.5]


@pytest.mark.parametrize("ink", ["white", "black"])
def test_a_drawing_on_a_transparent_ground_can_be_seen(ink):
    image = Image.new("RGBA", (40, 40), (0, 0, 0, 0))
    image.paste(ink, (10, 10, 30, 30))
    shown_grey = np.asarray(Image.open(io.BytesIO(imaging.scaled(encoded(image), 40))).convert("L"))
    assert np.ptp(shown_grey) > 150
