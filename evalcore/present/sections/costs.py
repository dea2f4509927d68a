"""Where does the money go, and what would cost less?"""

from evalcore.analysis.model import Analysis
from evalcore.analysis.savings import Saving, blind_cost_sentence, saving_sentence
from evalcore.analysis.targets import total_cost
from evalcore.data.words import Words
from evalcore.present.blocks import Section, Sentence
from evalcore.util.messages import message
from evalcore.util.wording import number, quoted, sentences


def costs_section(analysis: Analysis, saving: Saving | None, terms: str = "") -> Section:
    """`terms` goes on the sentence about the total, to say what each mistake costs."""
    total = analysis.rows.words.money(number(total_cost(analysis.summary, analysis.view).value or 0))
    text = sentences(
        message("The mistakes cost {total} in all{terms}.", total=total, terms=terms),
        blind_cost_sentence(analysis),
        "" if saving is None else saving_sentence(saving, analysis.rows.words),
    )
    return [Sentence(message("Costs"), "heading", "costs"), Sentence(text)]


def price_text(price: float | str, words: Words) -> str:
    if not isinstance(price, str):
        return words.cost(price)
    name = words.column(price)
    return message("its {column}", column=quoted(price) if name == price else name.removeprefix("the "))
