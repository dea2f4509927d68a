"""Whatever a viewer puts in the address bar, a link without rows describes no group of under ten."""

import html

import numpy as np
import pandas as pd
import pytest

from evalcore import InputError, compare, evaluate, report
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.residuals import trend
from evalcore.analysis.errors.row_table import mistake_table
from evalcore.analysis.privacy.audience import default_columns
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.data.roles import Roles
from evalcore.errors import WithheldError
from evalcore.present.as_json import comparison_json
from evalcore.present.findings import notices
from evalcore.present.sections.comparison import model_table
from evalcore.present.sections.slices import slice_detail
from evalcore.present.sections.thresholds import gains_sentence, optimum_headline
from evalcore.present.slider import slider_data
from evalcore.present.tasks import presenter_of
from evalcore.reading.assemble import assemble
from evalcore.results import Evaluation
from evalcore.view.view import View
from evalcore.workspace.access import Link
from evalcore.workspace.store import Store
from tests import simulated
from tests.saving import OWNER, STRANGER, as_upload, save

OWNERS_VIEW = View(thresholds=(("score_a", "1", 0.4321),), where=("amount>=10",))


@pytest.fixture
def shared(tmp_path):
    store = Store(tmp_path)

    def share(frame, view, columns=None, with_rows=False):
        link = store.share(OWNER, save(store, frame), Link("Title", view, columns=columns, with_rows=with_rows))
        return store.open(STRANGER, None, link.token)

    return share


def flagged(evaluation):
    return int(evaluation.summary.counts.flagged[1])


def test_the_owners_threshold_is_exact_and_every_other_is_ten_rows_away(shared):
    frame = simulated.binary()
    access = shared(frame, OWNERS_VIEW)
    exact = flagged(access.analysis(OWNERS_VIEW))
    assert exact == ((frame.score_a >= 0.4321) & (frame.amount >= 10)).sum()
    tries = [(model, label, x) for x in np.linspace(0, 1, 150) for model, label in (("score_a", "1"), ("", ""))]
    views = [View(), View(positive="0"), *(View(thresholds=(entry,)) for entry in tries)]
    reached = {flagged(access.analysis(view)) for view in views}
    drawn = {int(text.replace(",", "")) for text in slider_data(access.analysis(View()))["grid"]["flagged"]}
    assert len(reached) > 30
    owners = evaluate(frame, model="score_a", where="amount>=10").best_threshold()["confusion"]
    seen_by_owner = {exact, owners["0"]["1"] + owners["1"]["1"]}
    for count in seen_by_owner:
        assert np.diff(sorted((reached | drawn) - seen_by_owner | {count})).min() >= 10


def test_the_best_threshold_is_one_of_the_shown_steps(shared):
    evaluation = shared(simulated.binary(), View()).analysis(View(cost_fp=1, cost_fn=7))
    assert evaluation.optimum().threshold in evaluation.allowed_thresholds()


def test_a_cost_column_never_steps_by_a_single_row(shared):
    evaluation = shared(simulated.binary(), View(cost_fp=1, cost_fn="amount")).analysis(View())
    caught = np.diff([int(text) for text in slider_data(evaluation)["grid"]["tp"]])
    assert caught.any()
    assert (np.abs(caught[caught != 0]) >= 10).all()


def test_filters_and_cost_columns_of_the_viewers_own_are_dropped(shared):
    access = shared(simulated.binary(), OWNERS_VIEW)
    view = access.audience.allowed(View(where=("id=5", "nonsense"), cost_fp=0, cost_fn="amount"))
    assert (view.where, view.cost_fn) == (OWNERS_VIEW.where, None)


def test_rows_are_withheld(shared):
    evaluation = shared(simulated.binary(), View()).analysis(View())
    for attempt in (
        lambda: mistake_table(evaluation, RowFilter()),
        lambda: evaluation.select(RowFilter()),
    ):
        with pytest.raises(WithheldError):
            attempt()


@pytest.mark.parametrize("column", ["region", "id", "amount", "day"])
def test_no_group_is_small_and_none_can_be_found_by_subtraction(shared, column):
    evaluation = shared(simulated.binary(300), View(), ("region", "id", "amount", "day")).analysis(View())
    groups = [group for group, _ in evaluation.groups(column)]
    assert min(group.rows.size for group in groups) >= 10
    assert sum(group.rows.size for group in groups) == 300
    assert simulated.MARKER not in [group.label for group in groups]


def test_bins_hold_ten_rows_or_none(shared):
    for frame in (simulated.binary(150), simulated.multiclass(150)):
        evaluation = shared(frame, View()).analysis(View())
        assert evaluation.reliability(evaluation.rows).sizes.min() >= 10
    bins = shared(simulated.regression(), View()).analysis(View()).residuals()
    assert bins.points is None
    for density in (bins.against_actual, bins.against_predicted, bins.histogram):
        assert density.counts[density.counts > 0].min() >= 10


def test_a_view_of_a_few_rows_cannot_be_shared_without_them(shared):
    with pytest.raises(InputError, match="under 10 rows"):
        shared(simulated.binary(), View(where=("id<5",)))


def test_a_link_with_rows_offers_only_the_chosen_columns(shared):
    access = shared(simulated.binary(), OWNERS_VIEW, ("day",), with_rows=True)
    evaluation = access.analysis(View(where=("region=south", "day>=2025-02-01")))
    assert evaluation.view.where == ("amount>=10", "day>=2025-02-01")
    assert mistake_table(evaluation, RowFilter()).column_names == [
        "Row",
        "Truth",
        "Predicted",
        "Outcome",
        "Score",
        "day",
    ]
    assert len(access.analysis(View()).select(RowFilter(search=simulated.MARKER))) == 0
    assert (evaluation.weak_slices().found, evaluation.weak_slices().withheld) == ([], 1)
    with pytest.raises(InputError, match="not shared"):
        evaluation.groups("region")


def test_a_link_with_rows_cannot_hide_its_cost_column(shared):
    with pytest.raises(InputError, match="amount"):
        shared(simulated.binary(), View(cost_fp=1, cost_fn="amount"), ("day",), with_rows=True)


def test_a_viewer_is_not_told_that_the_owners_best_threshold_can_be_beaten(shared):
    frame, costs = simulated.binary(), {"cost_fp": 30.0, "cost_fn": "amount"}
    best = evaluate(frame, model="score_a").best_threshold(**costs)
    view = View(**costs).with_threshold("score_a", "1", best["threshold"])
    evaluation = shared(frame, view).analysis(view)
    assert evaluation.optimum().threshold == best["threshold"]
    assert evaluation.optimum().on_new_rows.cost[0] == best["on_new_rows"]["cost"]
    assert evaluation.changed(cost_fp=31).optimum().on_new_rows is None


def people(rows_each=12, size=40):
    person = np.repeat(np.arange(size), rows_each)
    frame = simulated.binary(len(person)).drop(columns="score_b")
    first = np.array(["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana"])
    return frame.assign(
        email=[f"p{n}@example.org" for n in person],
        name=[f"p{n}" for n in person],
        contact=[f"+1 555 01{n:02} 000" for n in person],
        by=[f"{first[n % 8]} {first[n // 8 % 8]}son" for n in person],
        ref=[f"U{n:04}" for n in person],
        patient=person,
        nummer=100_001 + 7 * person,
        comment=[f"the parcel number {n} came late and wet again" for n in range(len(person))],
        city_name=np.array(["New York", "San Jose", "Los Angeles"])[person % 3],
        has_email=person % 2,
        customer_segment=np.array(["new", "loyal"])[person % 2],
        age=20 + person,
        store_manager_name=first[person % 8],
        team_member=first[person % 8],
        handled=[f"{first[n % 8].lower()}.smith" for n in person],
    )


def test_columns_that_may_identify_someone_are_left_out_unless_chosen(shared):
    plain = ("region", "amount", "day", "city_name", "has_email", "customer_segment", "age")
    assert default_columns(evaluate(people()).analysis.dataset) == plain
    for with_rows in (False, True):
        access = shared(people(), View(), with_rows=with_rows)
        assert access.analysis(View()).other_columns == plain
        assert access.audience.allowed(View(by="email")).by is None
        with pytest.raises(InputError, match="not shared"):
            access.analysis(View()).groups("email")
    assert len(shared(people(), View(), ("email",), with_rows=True).analysis(View()).groups("email")) == 40


@pytest.mark.parametrize("with_rows", [False, True])
def test_no_notice_names_a_row_to_a_reader(tmp_path, with_rows):
    frame, store = people(1, 300), Store(tmp_path)
    uploads = [as_upload(frame[["email", "region", "actual"]]), as_upload(frame[["email", "score_a"]][3:], "b.csv")]
    id = store.save(OWNER, "T", uploads, assemble([upload.table for upload in uploads], Roles(truth_apart=True)))
    link = store.share(OWNER, id, Link("T", View(), columns=("region",), with_rows=with_rows))
    own, theirs = (
        access.analysis(View()) for access in (store.open(OWNER, id), store.open(STRANGER, None, link.token))
    )
    assert "p0@example.org" in str(notices(own))
    assert "3 ids" in str(notices(theirs))
    assert "@" not in str(notices(theirs))
    report(Evaluation(own), tmp_path / "report.html", with_rows=with_rows)
    assert "@example.org" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("name=p3", "a person"),
        ("patient<=0", "a person"),
        ("age=23", "a person"),
        ("comment~late", "a person"),
        ("id<3", "under 10"),
    ],
)
def test_a_view_of_one_person_needs_its_rows_included(shared, tmp_path, where, cause):
    with pytest.raises(InputError, match=cause):
        shared(people(), View(where=(where,)))
    with pytest.raises(InputError, match=cause):
        report(evaluate(people(), where=where), tmp_path / "report.html")
    assert not (tmp_path / "report.html").exists()
    report(evaluate(people(), where=where), tmp_path / "report.html", with_rows=True)


def test_a_model_with_a_few_rows_is_withheld(shared):
    frame = simulated.binary()
    frame.loc[5:, "score_b"] = np.nan
    access = shared(frame, View())
    for attempt in (access.analysis(View(model="score_b")), comparison_of(access.analysis(View()))):
        with pytest.raises(WithheldError):
            attempt.rows  # noqa: B018


def salaries(size):
    rng = np.random.default_rng(0)
    actual = rng.normal(60_000, 15_000, size).round()
    return pd.DataFrame({"actual": actual, "predicted": (actual + rng.normal(0, 6_000, size)).round()})


def test_no_two_groups_differ_by_a_few_rows(shared):
    frame = salaries(400).assign(dept=np.repeat(list("xyzw"), [41, 119, 120, 120]))
    frame["team"] = ["a"] * 40 + list(np.random.default_rng(0).choice(list("bcd"), 360))
    evaluation = shared(frame, View()).analysis(View())
    depts, teams = ([set(g.rows.positions) for g, _ in evaluation.groups(name)] for name in ("dept", "team"))
    assert min(len(depts), len(teams)) >= 2
    assert all(len(dept ^ team) >= 10 for dept in depts for team in teams)
    for _, estimate in evaluation.by_group("dept", "mae").estimates:
        assert estimate.value % 10 == estimate.low % 10 == 0


def test_averaged_points_are_too_coarse_to_subtract():
    frame = salaries(39)
    with_last, without = (trend(evaluate(rows).analysis.rows, 10).actual[0] for rows in (frame, frame[:-1]))
    assert with_last == pytest.approx(frame.actual.mean(), rel=0.02)
    assert abs(39 * with_last - 38 * without - frame.actual.iloc[-1]) > 1_000


@pytest.mark.parametrize("footing", ["recall", "flagged", "cost"])
def test_a_link_and_a_report_have_exactly_the_owners_numbers(shared, tmp_path, footing):
    frame = simulated.binary()
    result = compare(frame, footing=footing, cost_fp=1, cost_fn="amount")
    own = result.models
    access = shared(frame, own.view)
    assert comparison_json(comparison_of(access.analysis(own.view))) == result.to_dict()
    ours, theirs = own.analyses["score_a"], access.analysis(own.view)
    said = [optimum_headline(ours.optimum()), gains_sentence(ours)]
    assert [optimum_headline(theirs.optimum()), gains_sentence(theirs)] == said
    their_slices, our_slices = (
        [slice_detail(weak, side) for weak in side.weak_slices().found] for side in (theirs, ours)
    )
    assert their_slices == our_slices != []
    report(result, tmp_path / "report.html")
    text = html.unescape((tmp_path / "report.html").read_text())
    for expected in (*said, presenter_of(own.base).changes_sentence(own, "score_b"), *model_table(own, ["f1"])[2]):
        assert expected in text
