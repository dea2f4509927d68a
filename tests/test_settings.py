"""The laws that every setting of the view obeys. A new setting is tested here without a line being added."""

import inspect
from contextlib import suppress
from dataclasses import replace

import pytest

import evalcore
from evalcore.analysis.applicability import check_options
from evalcore.analysis.privacy.audience import readers
from evalcore.cli.arguments import COMMANDS, parser
from evalcore.errors import InputError
from evalcore.options import FILE_OPTIONS, OPTIONS
from evalcore.present.as_json import evaluation_json
from evalcore.present.view_changes import view_changes
from evalcore.results import Evaluation
from evalcore.view import kinds
from evalcore.view.setting import Setting, Who
from evalcore.view.view import SETTING_OF_OPTION, SETTINGS, View
from tests import simulated
from tests.analyses import analyse

# Opening a setting to readers is a decision on privacy, so it has to be repeated here.
OPEN_TO_ALL = {"model", "positive", "thresholds", "average", "beta", "cost_fp", "cost_fn", "prevalence", "by", "label"}
OPEN_TO_ALL |= {"min_recall", "min_precision", "max_flagged", "baseline", "compared", "verdict_metric", "footing"}
OPEN_TO_ALL |= {"tuned", "confidence"}
OPEN_WITH_ROWS = OPEN_TO_ALL | {"where", "per_unit", "searched", "bins"}

# By kind: some values, each with the flag's text for it.
EXAMPLES = {
    kinds.Count: [(7, "7")],
    kinds.Number: [(0.25, "0.25"), (3.0, "3"), (0.75, "0.75")],
    kinds.Switch: [(True, None)],
    kinds.Choices: [(("slices",), "slices")],
    kinds.Texts: [(("region=north",), "region=north")],
    kinds.ClassNames: [((("1", "fraud"),), "1=fraud")],
    kinds.Thresholds: [((("", "1", 0.3),), "1=0.3")],
    kinds.Searches: [((("score_a", "1", "min_recall=0.5"),), None)],
    kinds.CostMatrix: [((("a", (0.0, 2.0)), ("b", (1.0, 0.0))), None)],
    kinds.Text: [("region", "region")],
}
each_setting = pytest.mark.parametrize("name", SETTINGS)


def example(name):
    """A value that is not the default, and its text."""
    kind = SETTINGS[name].kind
    usual = next(EXAMPLES[base] for base in type(kind).__mro__ if base in EXAMPLES)
    for value, text in [(choice, choice) for choice in kind.choices] if kind.choices else usual:
        with suppress(InputError):
            if View(**{name: value}) != View():
                return value, text
    raise AssertionError(f"No example suits {name}. Add one to EXAMPLES.")


def with_example(name):
    return View(**{name: example(name)[0]})


@pytest.fixture(scope="module")
def binary():
    return analyse(simulated.binary(), model="score_a")


@each_setting
def test_it_comes_back_from_the_address(name):
    assert View.from_query(with_example(name).to_query()) == with_example(name)


@each_setting
def test_damaged_text_is_refused_unless_any_text_will_do(name):
    if type(SETTINGS[name].kind) in (kinds.Text, kinds.Cost, kinds.Prose):
        assert getattr(View.from_query({name: "{x"}), name) == "{x"
    else:
        with pytest.raises(InputError):
            View.from_query({name: "{x"})


@pytest.mark.parametrize("option", sorted(SETTING_OF_OPTION.keys() - set(FILE_OPTIONS)))
def test_its_flag_and_its_keyword_give_the_same_value(option):
    name = SETTING_OF_OPTION[option]
    flag, text = f"--{option.replace('_', '-')}", example(name)[1]
    command = next(name for name, (_, _, own) in COMMANDS.items() if name == "report" or OPTIONS[option] in own)
    required = ["-o", "report.html"] if command == "report" else []
    parsed = vars(parser().parse_args([command, "file.csv", *required, flag, *filter(None, [text])]))
    assert View.from_options({option: parsed[option]}) == with_example(name)
    keywords = inspect.signature(evalcore.evaluate).parameters | inspect.signature(evalcore.compare).parameters
    keywords |= inspect.signature(Evaluation.rule).parameters | inspect.signature(evalcore.report).parameters
    assert keywords[option].annotation is not inspect.Parameter.empty


@pytest.mark.parametrize("task", simulated.TABLES)
def test_an_option_is_refused_just_where_its_needs_are_not_met(task):
    first_model = {"binary": {"model": "score_a"}, "regression": {"model": "pred_a"}}.get(task, {})
    analysis = analyse(simulated.TABLES[task](), **first_model)
    for option, name in SETTING_OF_OPTION.items():
        if analysis.obeys(name):
            check_options([option], [analysis])
        else:
            with pytest.raises(InputError, match=f"--{option.replace('_', '-')} cannot be used here"):
                check_options([option], [analysis])


@each_setting
@pytest.mark.parametrize("with_rows", [False, True])
def test_readers_get_the_owners_value_unless_it_is_open_to_them(name, with_rows, binary):
    audience = readers(binary.dataset, View(), with_rows=with_rows, columns=["region"])
    is_open = name in (OPEN_WITH_ROWS if with_rows else OPEN_TO_ALL)
    assert (audience.who <= SETTINGS[name].changed_by) == is_open
    assert is_open or audience.allowed(with_example(name)) == View()


def test_a_setting_is_the_owners_and_in_the_json_unless_it_says_otherwise(monkeypatch, binary):
    plain = Setting(kinds.Text(), "Anything", needs=())
    assert (plain.changed_by, plain.is_in_json) == (Who.OWNER, True)
    monkeypatch.setitem(SETTINGS, "nouns", plain)
    assert evaluation_json(binary.changed(nouns="payments"))["nouns"] == "payments"


@each_setting
def test_the_json_states_it_as_declared(name):
    assert with_example(name).to_json() == ({name: example(name)[0]} if SETTINGS[name].is_in_json else {})


@each_setting
def test_a_project_keeps_it_and_can_say_so_or_else_drops_it(name):
    kept = with_example(name).for_any_run("score_a")
    assert kept == (with_example(name) if SETTINGS[name].is_kept_by_project else View())
    assert len(view_changes(View(), kept)) == (kept != View())


def test_an_objective_holds_nothing_else_of_the_view():
    view = View(cost_fp=1, cost_fn="amount", min_recall=0.5)
    assert replace(view, where=("a=b",), model="m").objective == view.objective != View().objective
    assert view.with_threshold("m", "1", 0.3, view.objective).searched_for("m", "1") == view.objective
