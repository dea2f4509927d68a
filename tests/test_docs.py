"""The examples in the docs run, and the docs name every option and setting."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from evalcore import examples
from evalcore.cli import main
from evalcore.cli.arguments import parser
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


@pytest.mark.parametrize("line", re.findall(r"(?m)^evalcore (.*)", "".join(blocks("sh", "README.md", "cli.md"))))
def test_a_command_succeeds(among_examples, line):
    assert main(shlex.split(line)) == 0


@pytest.mark.parametrize(
    "code", blocks("python", "README.md", "cli.md", "projects.md"), ids=lambda code: code.split()[1]
)
def test_a_program_runs_and_prints(among_examples, capsys, code):
    exec(code, {})
    assert capsys.readouterr().out


def test_the_guides_file_is_read(tmp_path):
    (tmp_path / "a.csv").write_text(blocks("csv", "guide.md")[0])
    assert main(["evaluate", str(tmp_path / "a.csv"), "--positive", "fraud"]) == 0


def test_every_option_and_setting_is_documented():
    commands = next(action.choices for action in parser()._actions if action.dest == "command")
    options = {option for command in commands.values() for option in re.findall(r"--[a-z-]+", command.format_usage())}
    variables = set(re.findall(r"EVALCORE_[A-Z_]+", (ROOT / "evalcore" / "settings.py").read_text()))
    assert options - set(re.findall(r"--[a-z-]+", PAGES[ROOT / "docs" / "cli.md"])) == set()
    assert {name for name in variables if not any(name in text for text in PAGES.values())} == set()


def test_every_link_leads_somewhere():
    links = [(path, target) for path, text in PAGES.items() for target in re.findall(r"\]\(([^)#:]+)[)#]", text)]
    assert [target for path, target in links if not (path.parent / target).exists()] == []


@pytest.mark.parametrize("session", blocks("console", "tutorial.md"), ids=lambda session: session.split()[2])
def test_the_tutorials_output_is_what_the_command_prints(among_examples, capsys, session):
    command, *lines = session.splitlines()
    assert main(shlex.split(command)[2:]) == 0
    assert set(lines) - {"…"} <= set(capsys.readouterr().out.splitlines())


def test_every_metric_has_a_formula():
    assert [m.key for m in CATALOGUE if f"`{m.key}`" not in PAGES[ROOT / "docs" / "glossary.md"]] == []
