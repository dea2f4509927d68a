"""Where does the money go, and what would cost less?"""

from evalcore.analysis.model import Analysis
from evalcore.analysis.savings import Saving, blind_cost_sentence, saving_sentence
from evalcore.analysis.targets import total_cost
from evalcore.present.blocks import Section, Sentence
from evalcore.util.wording import amount, number, quoted


def costs_section(analysis: Analysis, saving: Saving | None, terms: str = "") -> Section:
    """`terms` goes on the sentence about the total, to say what each mistake costs."""
    text = f"The mistakes cost {number(total_cost(analysis.summary, analysis.view).value or 0)} in all{terms}."
    text = f"{text} {blind_cost_sentence(analysis)}".rstrip()
    if saving is not None:
        text += f" {saving_sentence(saving)}"
    return [Sentence("Costs", "heading", "costs"), Sentence(text)]


def price_text(price: float | str) -> str:
    return f"its {quoted(price)}" if isinstance(price, str) else amount(price)
