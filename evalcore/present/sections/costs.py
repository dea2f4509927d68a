"""Where does the money go, and what would cost less?"""

from evalcore.analysis.errors.confusion import cell_costs
from evalcore.analysis.model import Analysis
from evalcore.analysis.savings import saving, saving_sentence
from evalcore.analysis.targets import total_cost
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.util.arrays import largest
from evalcore.util.wording import amount, number, percent, quoted

_MOST_CONFUSIONS = 6


def costs(analysis: Analysis) -> Section:
    if (prices := analysis.prices) is None:
        return []
    rows, summary = analysis.rows, analysis.summary
    total = total_cost(summary, analysis.view).value or 0
    said, table = f"The mistakes cost {number(total)} in all", list[TextTable]()
    if rows.classes:
        (truth, predicted), each = summary.cells.answers, cell_costs(summary, prices)
        lines = [["True class", "Taken for", "Rows", "Cost", "Of all the cost"]] + [
            [
                rows.names[truth[i]],
                rows.names[predicted[i]],
                amount(summary.cells.sample_weight[i]),
                number(each[i]),
                percent(each[i] / total),
            ]
            for i in largest(each, _MOST_CONFUSIONS)
            if each[i]
        ]
        table = [TextTable("The costliest confusions", lines)] * (len(lines) > 1)
    else:
        over, under = (f"its {quoted(x)}" if isinstance(x, str) else amount(x) for x in (prices.over, prices.under))
        said += f", at {over} for each unit too high and {under} for each unit too low"
    found = None if analysis.view.least_cost else saving(analysis)
    advice = saving_sentence(found) if found else ""
    return [Sentence("Costs", "heading", "costs"), Sentence(f"{said}. {advice}".strip()), *table]
