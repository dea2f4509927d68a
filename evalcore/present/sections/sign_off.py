"""What a committee needs in order to approve a model: its purpose, how it decides, and where the figures came from."""

import datetime
from dataclasses import replace

from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Facts, Section, Sentence, Signatures
from evalcore.present.command import command
from evalcore.present.sections.experiment import rows_phrase
from evalcore.present.sections.rule import steps
from evalcore.present.tasks import presenter_of
from evalcore.util.wording import amount, plural
from evalcore.version import __version__

_METHOD = (
    "Ranges are 95% intervals. They allow for the luck of which rows were drawn, and not for a test set that "
    "differs from real use."
)


def purpose(analysis: Analysis) -> Section:
    view = analysis.view
    facts = {"Purpose": view.purpose, "Limits": view.limits, "Decision rule": _decision(analysis)}
    stated = [(name, text) for name, text in facts.items() if text]
    return [Sentence("How it is used", "heading", "purpose"), Facts(stated)] if stated else []


def _decision(analysis: Analysis) -> str:
    """A correction on a column that the reader does not get is only counted."""
    if (rule := analysis.applied_rule) is None:
        return presenter_of(analysis).decision_sentence()
    shared = set(analysis.other_columns)
    heads = tuple(
        replace(head, corrections=tuple(c for c in head.corrections if {test.column for test in c.tests} <= shared))
        for head in rule.heads
    )
    lines = steps(shown := replace(rule, heads=heads), analysis.rows.words)
    if withheld := len(rule.corrections) - len(shown.corrections):
        lines.append(f"It has {plural(withheld, 'correction')} that only the owner can see.")
    if analysis.rule.thresholds:
        lines.append(f"That last step was replaced by hand. {presenter_of(analysis).decision_sentence()}")
    return " ".join(lines)


def source(analysis: Analysis, day: datetime.date) -> Section:
    rows, version = analysis.rows, analysis.view.model_version
    left_out = amount(rows.left_out.size) if rows.left_out.size else "none"
    chosen = f" where {rows.words.conditions(analysis.conditions)}" if analysis.conditions else ""
    facts = [
        ("Date", day.isoformat()),
        ("Model", f"{rows.name}, version {version}" if version else rows.name),
        ("Rows", f"{rows_phrase(analysis)}{chosen} used, and {left_out} {'of those ' if chosen else ''}left out"),
    ]
    for table in analysis.dataset.files:
        digest = table.origin and table.origin.sha256
        facts.append(("File", f"{table.origin.name}, SHA-256 {digest}" if table.origin and digest else table.name))
    facts += [("Reading", analysis.dataset.reading), ("Method", f"evalcore {__version__}. {_METHOD}")]
    dataset = analysis.dataset
    is_one_of_stacked_files = dataset.roles.stacked and len(dataset.models) > len(dataset.roles.models)
    if all(table.origin for table in dataset.files) and not is_one_of_stacked_files:
        facts.append(("To repeat it", command(analysis)))
    return [Sentence("Where it came from", "heading", "reading"), Facts(facts, is_small=True)]


def signatures(analysis: Analysis) -> Section:
    return [Signatures(analysis.view.signers)] if analysis.view.signers else []
