"""The examples in the docs run, and the docs name every option and setting."""

import doctest
import inspect
import io
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import evalcore
from evalcore import examples
from evalcore.cli import main
from evalcore.cli.arguments import COMMANDS
from evalcore.metrics.catalogue import CATALOGUE

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(language, *names):
    texts = (text for path, text in PAGES.items() if path.name in names)
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


@pytest.fixture
def among_examples(tmp_path, monkeypatch):
    for example in examples.EXAMPLES:
        shutil.copy(example.path, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("EVALCORE_SERVER", raising=False)


@pytest.mark.parametrize("line", re.findall(r"(?m)^evalcore (.*)", "".join(blocks("sh", "README.md"))))
def test_a_command_succeeds(among_examples, line):
    assert main(shlex.split(line)) == 0


@pytest.mark.parametrize("code", blocks("python", "README.md", "projects.md"), ids=lambda code: code.split()[1])
def test_a_program_runs_and_prints(among_examples, capsys, code):
    exec(code, {})
    assert capsys.readouterr().out


def test_the_guides_file_is_read(tmp_path):
    (tmp_path / "a.csv").write_text(blocks("csv", "guide.md")[0])
    assert main(["evaluate", str(tmp_path / "a.csv"), "--positive", "fraud"]) == 0


def test_every_option_and_setting_is_documented(capsys):
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help"])
    options = set(re.findall(r"(?m)^  (?:-o.*?, )?(--[a-z-]+)", capsys.readouterr().out))
    assert {"--truth", "--output"} <= options
    variables = set(re.findall(r"EVALCORE_[A-Z_]+", (ROOT / "evalcore" / "settings.py").read_text()))
    assert options - set(re.findall(r"--[a-z-]+", PAGES[ROOT / "docs" / "cli.md"])) == set()
    assert {name for name in variables if not any(name in text for text in PAGES.values())} == set()


def test_every_link_leads_somewhere():
    links = [(path, target) for path, text in PAGES.items() for target in re.findall(r"\]\(([^)#:]+)[)#]", text)]
    assert [target for path, target in links if not (path.parent / target).exists()] == []


def test_every_link_to_a_section_finds_its_heading():
    anchors = {
        path: {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}
        for path, text in PAGES.items()
    }
    links = [(path, *link) for path, text in PAGES.items() for link in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", text)]
    lost = [
        f"{path.name}: {page}#{anchor}"
        for path, page, anchor in links
        if anchor not in anchors[(path.parent / page).resolve() if page else path]
    ]
    assert lost == []


def is_abridged(shown, printed):
    """Whether the lines shown are printed, in that order. An ellipsis stands for any text."""
    lines = iter(printed.splitlines())
    patterns = (".*".join(map(re.escape, line.split("…"))) for line in shown.splitlines() if line not in ("", "…"))
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


@pytest.mark.parametrize("page", ["tutorial.md", "cli.md", "experiments.md"])
def test_the_sample_output_is_what_the_commands_print(among_examples, page):
    """A page's commands run in order, since `history` shows what `push` saved."""
    sessions = re.split(r"(?m)^\$ evalcore ", "".join(blocks("console", page)))[1:]
    assert sessions
    for session in sessions:
        command, _, rest = session.partition("\n")
        shown, _, status = rest.partition("$ echo $?\n")
        terminal = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with redirect_stdout(terminal), redirect_stderr(terminal):
            assert main(shlex.split(command)) == int(status or 0), command
        printed = terminal.buffer.getvalue().decode()
        assert is_abridged(shown, printed), f"{command}\n{printed}"


def test_the_apis_examples_give_what_they_show(among_examples):
    session = doctest.DocTestParser().get_doctest("\n".join(blocks("pycon", "api.md")), {}, "api.md", None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(session)
    assert attempted and not failed


def test_every_public_name_and_keyword_is_in_the_apis_reference():
    public = [getattr(evalcore, name) for name in evalcore.__all__]
    methods = {
        name: method
        for result in (evalcore.Evaluation, evalcore.Comparison)
        for name, method in vars(result).items()
        if inspect.isfunction(method) and not name.startswith("_") and name != "section"
    }
    keywords = {
        name
        for function in filter(inspect.isfunction, (*public, *methods.values()))
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and function is not evalcore.tally  # large-data.md has those
    }
    code = " ".join(re.findall(r"`([^`\n]+)`", PAGES[ROOT / "docs" / "api.md"]))
    assert {*evalcore.__all__, *methods, *keywords} - set(re.findall(r"\w+", code)) == set()


def test_every_metric_has_a_formula():
    assert [m.key for m in CATALOGUE if f"`{m.key}`" not in PAGES[ROOT / "docs" / "glossary.md"]] == []
