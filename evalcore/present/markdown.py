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
from evalcore.present.exports import as_markdown, markdown_text, matrix_lines

_MOST_CLASSES = 12  # in a matrix
_LINE = r"\_" * 24


def model_card(title: str, section: Section) -> str:
    return "\n\n".join(filter(None, [f"# {markdown_text(title)}", *map(_text, section)])) + "\n"


def _text(block: Block) -> str:
    match block:
        case Sentence(text, "heading"):
            return f"## {markdown_text(text)}"
        case Sentence(text, _, _, legend):
            return "\n\n".join(markdown_text(line) for line in text.splitlines() if line and line != legend)
        case Targets(judgements):
            return "\n".join(f"- **Target {one.status}.** {markdown_text(one.sentence)}" for one in judgements)
        case Findings(every):
            return "\n".join(f"- {markdown_text(finding.sentence)}" for finding in every()) or NO_FINDING
        case Cards(cards):
            lines = [[card.label, card.value, card.interval, card.baseline] for card in cards]
            return as_markdown([["Metric", "Value", "95% interval", "For comparison"], *lines]).rstrip()
        case TextTable(_, lines):
            return as_markdown(lines).rstrip()
        case Matrix(confusion, label=None) if len(confusion.labels) <= _MOST_CLASSES:
            return as_markdown(matrix_lines(confusion)).rstrip()
        case Facts(facts):
            return "\n".join(f"- **{name}:** {markdown_text(text)}" for name, text in facts)
        case Signatures(signers):
            return "\n\n".join(f"{markdown_text(signer)}: {_LINE} Date: {_LINE}" for signer in signers)
    return ""
