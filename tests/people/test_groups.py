"""Groups of people: their figures, their gaps and what is said of them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import mean_absolute_error, precision_score

import evalcore
from evalcore import InputError
from evalcore.analysis.history.footprint import columns_that_expose, footprint
from evalcore.analysis.people.tables import people_of
from evalcore.analysis.privacy.audience import readers
from evalcore.analysis.requirements import unmet
from evalcore.present.figures.people import widest_gaps
from evalcore.present.findings import findings, judgements
from evalcore.present.sections.people import people_section
from evalcore.present.terminal import as_text
from tests.subscribers import binary, multiclass, ranking, regression, weighted, with_people

LIFTED = with_people(lift=1.2)


def fairness(table, **options):
    return evalcore.evaluate(table, **options).to_dict().get("fairness", {})


def finding(analysis):
    return next((one.sentence for one in findings(analysis) if one.kind == "unequal_groups"), "")


def words(section):
    return " ".join(as_text(section).split())


@pytest.mark.parametrize(
    "name", ["sex", "Gender", "applicant_race", "Ethnicity", "AGE", "age_group", "性別", "年齡", "种族"]
)
def test_a_column_of_people_is_recognised(name):
    assert list(fairness(LIFTED.drop(columns=["sex", "age"]).rename(columns={"race": name}))) == [name]


@pytest.mark.parametrize("name", ["account_age", "usage", "average", "race_id", "page", "essex", "birth_weight"])
def test_other_columns_are_not(name):
    assert fairness(LIFTED.drop(columns=["sex", "age"]).rename(columns={"race": name})) == {}


def test_the_owner_names_the_columns_or_none():
    assert list(fairness(LIFTED, protected=["region", "sex"])) == ["region", "sex"]
    assert fairness(LIFTED, protected="none") == {}
    assert not finding(evalcore.evaluate(LIFTED, protected="none").analysis)


@pytest.mark.parametrize("task", [binary, weighted])
def test_the_values_are_fairlearns(task):
    table = with_people(task, 1.2)
    weights = {"sample_weight": table.sample_weight} if task is weighted else {}
    result = evalcore.evaluate(table, **({"weight": "sample_weight"} if weights else {})).to_dict()
    functions = {
        "selection_rate": fair.selection_rate,
        "false_positive_rate": fair.false_positive_rate,
        "false_negative_rate": fair.false_negative_rate,
        "precision": precision_score,
    }
    table["sex × race"] = table.sex + " and " + table.race
    for column, tables in (("sex", "fairness"), ("race", "fairness"), ("sex × race", "fairness_pairs")):
        expected = fair.MetricFrame(
            metrics=functions,
            y_true=table.actual,
            y_pred=(table.score >= 0.5) * 1,
            sensitive_features=table[column],
            sample_params=dict.fromkeys(functions, weights),
        ).by_group
        groups = {name: group for name, group in result[tables][column]["groups"].items() if not group["too_few"]}
        assert len(groups) > 1
        for name, group in groups.items():
            assert {key: group[key]["value"] for key in functions} == pytest.approx(expected.loc[name].to_dict())


def test_a_regression_gets_bias_and_mae():
    table = with_people(regression, 1.2)
    group, own = fairness(table)["race"]["groups"]["b"], table[table.race == "b"]
    assert group["mae"]["value"] == pytest.approx(mean_absolute_error(own.actual, own.prediction))
    assert group["bias"]["value"] == pytest.approx((own.prediction - own.actual).mean())
    assert finding(evalcore.evaluate(table).analysis).startswith("Where race = b, the model's bias")


def test_the_ratio_follows_the_reference_and_the_favourable_outcome():
    flagged = (LIFTED.score >= 0.5).groupby(LIFTED.race).mean()
    assert fairness(LIFTED)["race"]["groups"]["b"]["ratio"]["value"] == pytest.approx(flagged.b / flagged.a)
    chosen = fairness(LIFTED, reference={"race": "b"}, favourable=0)["race"]
    assert chosen["groups"]["a"]["ratio"]["value"] == pytest.approx((1 - flagged.a) / (1 - flagged.b))
    with pytest.raises(InputError, match="no group “z”"):
        fairness(LIFTED, reference={"race": "z"})


def test_intervals_allow_for_units():
    def widths(table, **options):
        group = fairness(table, **options)["race"]["groups"]["b"]
        return [one["high"] - one["low"] for one in (group["ratio"], group["gaps"]["false_positive_rate"])]

    repeated = LIFTED.assign(person=LIFTED.index).loc[LIFTED.index.repeat(4)]
    assert widths(repeated, unit="person") == pytest.approx(widths(LIFTED), rel=0.1)


def test_the_finding_starts_with_the_group_that_fares_worse():
    alarms = (LIFTED.score >= 0.5)[LIFTED.actual == 0].groupby(LIFTED.race).mean()
    for reference in "ab":
        sentence = finding(evalcore.evaluate(LIFTED, reference={"race": reference}).analysis)
        assert sentence.startswith(f"Where race = b, the model wrongly flags {alarms.b:.1%} of the rows that are not")


def test_differing_true_rates_are_named():
    table = with_people()
    table["race"] = np.where(table.tickets > 1, "b", "a")
    analysis = evalcore.evaluate(table).analysis
    assert "The true rates differ too" in finding(analysis)
    assert "true rates differ by race" in words(people_section(analysis))
    assert "true rates" not in words(people_section(evalcore.evaluate(LIFTED).analysis))


@pytest.mark.parametrize("task", [binary, ranking, multiclass, regression])
def test_a_gap_of_the_best_possible_model_is_no_fault(task):
    table = with_people(task, size=12_000)
    top = table.filter(like="prob").max(axis=1)
    table["race"] = np.where(top < top.median() if task is multiclass else table.tickets > 1, "b", "a")
    (gap,) = (one for one in findings(evalcore.evaluate(table).analysis) if one.kind == "unequal_groups")
    assert gap.is_calm
    assert re.search("even the best possible model|beyond any model", gap.sentence)


def test_scores_that_are_useless_in_one_group_are_not_excused():
    table = with_people(size=8_000)
    is_female = table.sex == "female"
    table.loc[is_female, "score"] = table.score.mean() + (table.age[is_female] - 49) / 5_000
    (gap,) = (one for one in findings(evalcore.evaluate(table).analysis) if one.kind == "unequal_groups")
    assert not gap.is_calm
    assert "unequally well (ROC AUC 0." in gap.sentence


def test_a_tiny_group_is_no_reference_and_is_named_as_left_out_of_a_bound():
    with pytest.raises(InputError, match="too few rows"):
        evalcore.evaluate(LIFTED, reference={"race": "e"})
    text = " ".join(str(evalcore.evaluate(LIFTED, target="selection_gap<=0.9 by race")).split())
    assert "That leaves out 1 group with too few rows" in text


def test_a_group_with_a_clear_gap_is_in_the_table_among_many():
    table = with_people(size=12_000)
    table["race"] = np.resize([*(f"n{number}" for number in range(70)), *list("abcdefg") * 9, *"z" * 5], len(table))
    table["score"] = np.clip(table.score + 0.4 * (table.race == "z"), 0, 1)
    analysis = evalcore.evaluate(table).analysis
    assert finding(analysis).startswith("Where race = z,")
    assert people_section(analysis)[2].lines[-1][0] == "race = z"


def test_bands_of_age_are_not_shown_beside_the_age():
    table = LIFTED.assign(age_group=np.where(LIFTED.age < 40, "young", "old"))
    assert list(fairness(table)) == ["sex", "age", "race"]


def test_a_gap_that_the_model_makes_is_a_fault_and_comes_first():
    first = findings(evalcore.evaluate(LIFTED).analysis)[0]
    assert (first.kind, first.is_calm) == ("unequal_groups", False)
    assert "best possible" not in first.sentence


def test_without_scores_a_gap_is_not_explained():
    table = LIFTED.assign(prediction=1 * (LIFTED.score >= 0.5)).drop(columns="score")
    assert "Without scores" in finding(evalcore.evaluate(table).analysis)


def test_a_bound_reads_in_the_owners_words():
    targets = ["selection_ratio>=0.8 by age", "fpr_gap<=0.05 by race"]
    text = " ".join(str(evalcore.evaluate(LIFTED, target=targets, favourable=0, label={"age": "years"})).split())
    assert re.search(r"outcome by years: every group at least 0.8 times the highest\. It is \S+ for “[^”]*years", text)
    assert re.search(r"rate by race: every group at most 5 points from the lowest\. It is \S+ points for “b”", text)


def test_a_small_group_never_makes_the_headline():
    table = with_people()
    table.loc[table.race == "e", ["actual", "score"]] = 0, 0.99
    analysis = evalcore.evaluate(table).analysis
    assert not finding(analysis)
    assert "too few to judge" in words(people_section(analysis))


def test_equal_groups_seldom_get_the_finding():
    assert sum(bool(finding(evalcore.evaluate(with_people(seed=seed)).analysis)) for seed in range(40)) <= 2


def test_a_gap_in_a_pair_alone_is_found():
    table = with_people(size=20_000).drop(columns="age")
    table["race"] = np.resize(["a", "b"], len(table))
    crossed = (table.sex == "male") == (table.race == "a")
    table["score"] = np.clip(table.score + np.where(crossed, 0.15, -0.15), 0, 1)
    assert " and race = " in finding(evalcore.evaluate(table).analysis)


@pytest.mark.parametrize("worse_off", ["a", "b"])
def test_four_fifths_is_judged_against_the_most_favoured_group_whichever_is_largest(worse_off):
    table = with_people(size=8_000).query("race in ['a', 'b']")
    table = table.assign(score=np.clip(table.score + 0.25 * (table.race == worse_off), 0, 1))
    analysis = evalcore.evaluate(table, favourable=0).analysis
    ratio = fair.demographic_parity_ratio(table.actual, table.score < 0.5, sensitive_features=table.race)
    assert unmet(analysis, "selection_ratio>=0.8 by race").endswith(f"it is {ratio:.6g} for “{worse_off}”.")
    assert unmet(analysis, "selection_ratio>=0.8 by sex") is None
    assert f"“{worse_off}”" in unmet(analysis, "fpr_gap<=0.05 by race")
    assert unmet(analysis, "fpr_ratio<=1.25 by race")


@pytest.mark.parametrize(
    ("target", "message"),
    [("selection_ratio>=0.8 by sex", "favourable"), ("fpr_gap<=0.1", "by sex"), ("mae_gap<=1 by sex", "fpr_gap")],
)
def test_a_bound_that_cannot_be_judged_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        evalcore.evaluate(LIFTED, target=target)


def test_compare_says_whether_the_new_model_widens_a_gap():
    table = with_people().assign(new=LIFTED.score)
    wider = evalcore.compare(table, model=["old=score", "new"])
    assert "new widens the gap in the" in str(wider)
    assert {(one["column"], one["group"]) for one in wider.to_dict()["wider_gaps"]} == {("race", "b")}
    assert "No gap by sex, age or race is clearly wider" in str(evalcore.compare(table, model=["new", "score"]))


def test_the_chart_has_the_gap_at_each_threshold():
    people = people_of(evalcore.evaluate(LIFTED).analysis)
    shares = [(LIFTED.score >= threshold).groupby(LIFTED.sex).mean() for threshold in (0.6, 0.2)]
    gaps = widest_gaps(people.table("sex"), people.outcome.metric, np.array([0.6, 0.2]))
    assert gaps == pytest.approx([abs(share.male - share.female) for share in shares])


def shared(table, **terms):
    analysis = evalcore.evaluate(table).analysis
    return readers(analysis.dataset, analysis.view, with_rows=False, **terms).analysis(analysis.view)


def test_a_reader_learns_of_a_gap_but_not_of_a_column_that_is_left_out():
    reader = shared(LIFTED, columns=["sex"])
    assert "only the owner can see" in finding(reader)
    assert "race" not in words(people_section(reader)) + finding(reader)


def test_a_reader_without_any_column_of_people_learns_of_the_gap():
    assert "only the owner can see" in finding(shared(LIFTED, columns=["region"]))


def test_a_reader_is_not_told_that_a_named_reference_is_the_highest():
    owner = evalcore.evaluate(LIFTED, reference={"race": "b"}, favourable=0, target="selection_ratio>=0.8 by race")
    reader = readers(owner.analysis.dataset, owner.analysis.view, with_rows=False, columns=["region"])
    (judged,) = judgements(reader.analysis(owner.analysis.view))
    assert "times that of a group which the owner chose" in judged.sentence


@pytest.mark.parametrize("seed", range(12))
def test_two_cuts_of_age_leave_no_few_rows_between_their_edges(seed):
    table, rng = with_people(size=1_500, seed=seed), np.random.default_rng(seed)
    edge, side = rng.choice([25, 45, 65]), rng.choice([-5, 0])
    table["age"] = rng.choice([age for age in range(12, 80) if not 0 <= age - edge - side < 5], len(table))
    table.loc[0, "age"] = edge + side + 2
    reader = shared(table)
    bands = [one.group for one in people_of(reader).table("age").members]
    places = [set(group.rows.positions) for group in bands]
    for group, _ in reader.groups("age"):
        assert not any(0 < len(band.intersection(group.rows.positions)) < 10 for band in places)


def test_a_later_run_with_one_more_person_in_a_band_of_age_exposes_it():
    before = with_people().assign(id=range(4_000))
    more = with_people(size=41, seed=1).assign(id=range(4_000, 4_041), age=[*[41, 43] * 20, 47])
    old, new = (footprint(shared(table), ["age"]) for table in (before, pd.concat([before, more], ignore_index=True)))
    assert columns_that_expose(old, new, ["age"]) == {"age"}


def test_a_tiny_group_is_hidden_in_a_large_one_that_keeps_its_name():
    table = with_people(lift=1.2).query("race in ['a', 'b']").drop(columns=["sex", "age"]).reset_index(drop=True)
    table.loc[:2, "race"] = "tiny"
    reader = shared(table)
    sizes = {group.title: group.rows.size for group, _ in reader.groups("race")}
    assert sizes == {"a": (table.race == "a").sum(), "b (and a few others)": (table.race != "a").sum()}
    assert finding(reader).startswith("Where race = b (and a few others),")
    assert "tiny" not in words(people_section(reader))


def test_a_rule_never_corrects_by_a_column_that_the_owner_protects():
    table = LIFTED.rename(columns={"race": "postcode_class"})
    for protected, is_used in ((None, True), ("postcode_class", False)):
        rule = evalcore.evaluate(table, protected=protected).rule(correct_slices=True).to_dict()
        assert ("postcode_class" in json.dumps(rule["steps"])) == is_used


def test_ages_are_cut_where_people_cut_them():
    groups = fairness(LIFTED)["age"]["groups"]
    assert list(groups) == ["age < 25", "25 ≤ age < 45", "45 ≤ age < 65", "age ≥ 65"]
    assert [one["rows"] for one in groups.values()] == list(
        pd.cut(LIFTED.age, [0, 24, 44, 64, 99]).value_counts(sort=False)
    )
