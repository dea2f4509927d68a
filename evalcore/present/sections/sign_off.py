"""What a committee needs in order to approve a model: its purpose, how it decides, and where the figures came from."""

import datetime
from dataclasses import replace

from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Facts, Section, Sentence, Signatures
from evalcore.present.command import command
from evalcore.present.sections.experiment import rows_phrase
from evalcore.present.sections.rule import steps
from evalcore.present.tasks import presenter_of
from evalcore.tables.table import Table
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, counted, sentences
from evalcore.version import __version__

_METHOD = message(
    "Ranges are 95% intervals. They allow for the luck of which rows were drawn, and not for a test set that "
    "differs from real use."
)


def purpose(analysis: Analysis) -> Section:
    view = analysis.view
    facts = {
        message_in("sign-off", "Purpose"): view.purpose,
        message_in("sign-off", "Limits"): view.limits,
        message("Decision rule"): _decision(analysis),
    }
    stated = [(name, text) for name, text in facts.items() if text]
    return [Sentence(message("How it is used"), "heading", "purpose"), Facts(stated)] if stated else []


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
        lines.append(
            counted(
                "It has {count} correction that only the owner can see.",
                "It has {count} corrections that only the owner can see.",
                withheld,
            )
        )
    if analysis.rule.thresholds:
        lines += [message("That last step was replaced by hand."), presenter_of(analysis).decision_sentence()]
    return sentences(*lines)


def source(analysis: Analysis, day: datetime.date) -> Section:
    rows, version = analysis.rows, analysis.view.model_version
    model = message("{model}, version {version}", model=rows.name, version=version) if version else rows.name
    facts = [
        (message_in("sign-off", "Date"), day.isoformat()),
        (message("Model"), model),
        (message_in("sign-off", "Rows"), _rows_used(analysis)),
    ]
    for table in analysis.dataset.files:
        facts.append((message("File"), _file_text(table)))
    facts += [
        (message_in("sign-off", "Reading"), analysis.dataset.reading),
        (
            message_in("sign-off", "Method"),
            message("evalcore {version}. {method}", version=__version__, method=_METHOD),
        ),
    ]
    dataset = analysis.dataset
    is_one_of_stacked_files = dataset.roles.stacked and len(dataset.models) > len(dataset.roles.models)
    if all(table.origin for table in dataset.files) and not is_one_of_stacked_files:
        facts.append((message("To repeat it"), command(analysis)))
    return [Sentence(message("Where it came from"), "heading", "reading"), Facts(facts, is_small=True)]


def _rows_used(analysis: Analysis) -> str:
    left_out = analysis.rows.left_out.size
    values = {"rows": rows_phrase(analysis), "left_out": amount(left_out)}
    if not analysis.conditions:
        if left_out:
            return message("{rows} used, and {left_out} left out", **values)
        return message("{rows} used, and none left out", **values)
    values["conditions"] = analysis.rows.words.conditions(analysis.conditions)
    if left_out:
        return message("{rows} where {conditions} used, and {left_out} of those left out", **values)
    return message("{rows} where {conditions} used, and none of those left out", **values)


def _file_text(table: Table) -> str:
    if table.origin and table.origin.sha256:
        return message("{file}, SHA-256 {digest}", file=table.origin.name, digest=table.origin.sha256)
    return table.name


def signatures(analysis: Analysis) -> Section:
    return [Signatures(analysis.view.signers)] if analysis.view.signers else []
