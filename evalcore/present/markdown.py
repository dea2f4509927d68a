"""A section as Markdown, for a model card. Charts and whatever is folded away are left out."""

from evalcore.present.blocks import (
    NO_FINDING,
    Block,
    Cards,
    Facts,
    Findings,
    Matrix,
    Section,
    Sentence,
    Signatures,
    Targets,
    TextTable,
)
from evalcore.present.cards import TARGET_HEADINGS
from evalcore.present.exports import as_markdown, markdown_text, matrix_lines
from evalcore.util.messages import _, worded

_MOST_CLASSES = 12  # in a matrix
_LINE = r"\_" * 24


def model_card(title: str, section: Section) -> str:
    return "\n\n".join(filter(None, [f"# {markdown_text(title)}", *map(_text, section)])) + "\n"


def _text(block: Block) -> str:
    match block:
        case Sentence(text, "heading"):
            return f"## {markdown_text(text)}"
        case Sentence(text, legend=legend):
            lines = worded(text).splitlines()
            return "\n\n".join(markdown_text(line) for line in lines if line and line != worded(legend))
        case Targets(judgements):
            return "\n".join(
                f"- **{worded(TARGET_HEADINGS[one.status])}** {markdown_text(one.sentence)}" for one in judgements
            )
        case Findings(every):
            return "\n".join(f"- {markdown_text(finding.sentence)}" for finding in every()) or worded(NO_FINDING)
        case Cards(cards):
            header = [_("Metric"), _("Value"), _("95% interval"), _("For comparison")]
            return as_markdown(
                [header, *([one.label, one.value, one.interval, one.baseline] for one in cards)]
            ).rstrip()
        case TextTable():
            return as_markdown(block.lines).rstrip()
        case Matrix(confusion, label=None) if len(confusion.labels) <= _MOST_CLASSES:
            return as_markdown(matrix_lines(confusion)).rstrip()
        case Facts(facts):
            return "\n".join(f"- **{worded(name)}:** {markdown_text(text)}" for name, text in facts)
        case Signatures(signers):
            lines = [_("{signer}: {line} Date: {line}", signer=markdown_text(one), line=_LINE) for one in signers]
            return "\n\n".join(lines)
    return ""
