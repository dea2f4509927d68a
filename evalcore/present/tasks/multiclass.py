"""One of several classes for each row."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, ClassVar

from evalcore.analysis import remarks
from evalcore.analysis.calibration import top_k_accuracy
from evalcore.analysis.errors.confusion import MOST_CLASSES, cell_costs, confusion, most_confused, top_confusions
from evalcore.analysis.findings import general, scores
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.savings import Saving, saving_by_class
from evalcore.analysis.targets import total_cost
from evalcore.errors import Notice
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.present.blocks import Card, Cards, Matrix, Picture, Section, Sentence, TextTable, Working
from evalcore.present.cards import interval_text
from evalcore.present.cells import Cell, commonest_confusions
from evalcore.present.sections.costs import costs_section
from evalcore.present.sections.thresholds import abstaining
from evalcore.present.tasks.classification import ManyClassesPresenter
from evalcore.present.tasks.controls import Abstention, ClassCosts, ThresholdControls
from evalcore.present.tasks.discrete import FOUND_OR_MISSED, split_bar
from evalcore.present.tasks.presenter import Json
from evalcore.present.tasks.single_label import SingleLabelPresenter
from evalcore.stats.summary import Summary
from evalcore.tasks.discrete import NO_ANSWER
from evalcore.tasks.multiclass import Multiclass
from evalcore.util.arrays import largest
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, counted, number, percent, quoted, sentences, told_apart

_MOST_CONFUSIONS = 200
_MOST_COSTLY_CONFUSIONS = 6
_CONFUSION_HEADINGS = message("True class"), message("Taken for"), message_in("how many", "Rows")
_TOP_K = message("rows whose true class is among the k highest scores / rows")


class MulticlassPresenter(ManyClassesPresenter[Multiclass], SingleLabelPresenter[Multiclass]):
    presents: ClassVar[type] = Multiclass
    stated_class = message("the predicted class")

    def opening(self) -> Section:
        rows, counts, bars = self.rows, self.analysis.summary.counts, self.all_rows_bar()
        text = counted(
            "The model is right on {share} of {rows}, across {count} class.",
            "The model is right on {share} of {rows}, across {count} classes.",
            len(rows.classes),
            share=percent(self.analysis.metric("accuracy").value),
            rows=rows.words.count(rows.size),
        )
        for truth, predicted, count in top_confusions(self.analysis.summary, 1):
            text = sentences(text, self.weakest_sentence(), self._commonest_mistake(truth, predicted, count))
            weakest = self.weakest_class()
            title = message("The weakest class, {name}", name=rows.label(weakest))
            bars += split_bar(title, counts.tp[weakest], counts.actual[weakest], *FOUND_OR_MISSED)
        return [Sentence(text, "answer"), Picture(bars)]

    def _commonest_mistake(self, truth: int, predicted: int, count: float) -> str:
        name, size = self.rows.label(truth), self.rows.words.count(count)
        if self.rows.answers[predicted] == NO_ANSWER:
            return message("Its commonest mistake is to leave {name} unanswered ({rows}).", name=name, rows=size)
        answer = self.rows.label(predicted)
        return message(
            "Its commonest mistake is to take {name} for {answer} ({rows}).", name=name, answer=answer, rows=size
        )

    def details(self) -> Section:
        summary = self.analysis.summary
        names, actual = told_apart(self.rows.names, 24), summary.counts.actual
        lines = [
            [names[truth], names[predicted], amount(count), percent(count / actual[truth])]
            for truth, predicted, count in top_confusions(summary, _MOST_CONFUSIONS)
        ]
        header = [*_CONFUSION_HEADINGS, message("Of the class")]
        beside = TextTable(message("Commonest confusions"), [header, *lines]) if lines else None
        matrix = confusion(summary, most_confused([summary], MOST_CLASSES), self.analysis.prices)
        return [*self._costs(), Matrix(matrix, is_two_sided=False, beside=beside)]

    def _costs(self) -> Section:
        if (prices := self.analysis.prices) is None:
            return []
        summary, names = self.analysis.summary, self.rows.names
        total, costs = total_cost(summary, self.analysis.view).value or 0, cell_costs(summary, prices)
        (truth, predicted), sizes = summary.cells.answers, summary.cells.sample_weight
        lines = [
            [
                names[truth[cell]],
                names[predicted[cell]],
                amount(sizes[cell]),
                self.rows.words.money(number(costs[cell])),
                percent(costs[cell] / total),
            ]
            for cell in largest(costs, _MOST_COSTLY_CONFUSIONS)
            if costs[cell]
        ]
        section = costs_section(self.analysis, self._saving_to_advise())
        if lines:
            header = [*_CONFUSION_HEADINGS, message("Cost"), message("Of all the cost")]
            section.append(TextTable(message("The costliest confusions"), [header, *lines]))
        return section

    def cost_control(self) -> ClassCosts:
        return ClassCosts(self.rows.classes, has_least_cost=self.analysis.obeys("least_cost"))

    def _saving_to_advise(self) -> Saving | None:
        return None if self.analysis.view.least_cost else saving_by_class(self.analysis)

    def suggested_order(self) -> tuple[str, ...]:
        return self.rows.classes if self.order_notice() else ()

    def order_notice(self) -> Notice | None:
        return remarks.order_notice(self.analysis.summary)

    def more_cards(self) -> list[Card]:
        meaning = message("How often the true class is among the highest scores.")
        return [
            Card(
                message("Top-{k} accuracy", k=k),
                ACCURACY.text(estimate.value),
                interval_text(ACCURACY, estimate),
                help=meaning,
                working=partial(Working, [_TOP_K, ACCURACY.text(estimate.value)]),
            )
            for k, estimate in top_k_accuracy(self.rows).items()
        ]

    def remarks_on_settings(self) -> list[Notice | None]:
        notices = super().remarks_on_settings()
        if self.analysis.view.least_cost and self.analysis.obeys("least_cost"):
            notices.append(
                Notice(message("Each row is given the class of least expected cost, and not the model's own answer."))
            )
        return notices

    def remarks_on_answers(self) -> list[Notice | None]:
        summary, average = self.analysis.summary, self.analysis.view.average
        return [
            *super().remarks_on_answers(),
            remarks.never_true_notice(summary, average),
            remarks.other_names_notice(summary),
            self.order_notice(),
            remarks.never_predicted_notice(summary, average),
            remarks.clipped_notice(self.rows),
        ]

    def slow_findings(self) -> Iterator[Finding]:
        yield from super().slow_findings()
        yield from general.cheaper_answers(self.analysis, self._saving_to_advise())
        yield from scores.suspect_labels(self.analysis)
        yield from scores.miscalibrated(self.analysis)

    def cells_to_explain(self) -> list[Cell]:
        return commonest_confusions(self.analysis)

    def json(self) -> Json:
        result = super().json()
        if saving := saving_by_class(self.analysis):
            result["saving"] = asdict(saving)
        if top_k := top_k_accuracy(self.rows):
            result["top_k_accuracy"] = {str(k): estimate.to_dict() for k, estimate in top_k.items()}
        return result

    def threshold_controls(self) -> ThresholdControls:
        return replace(super().threshold_controls(), shows_against_rest=True)

    def abstention(self) -> Abstention | None:
        if self.rows.predicted_score is None:
            return None
        return Abstention([Cards(self.more_cards())], partial(abstaining, self.analysis, self.rows.as_stated()))

    def row_sentence(self, summary: Summary[Any], row: int) -> str:
        rows = summary.rows
        top = self.top_scores(summary, row, len(rows.scores))
        if len(top) < 2:
            return ""
        (first, best), (second, next_best) = top[:2]
        lead = message(
            "{first} leads {second} by {gap}.", first=quoted(first), second=quoted(second), gap=number(best - next_best)
        )
        truth, labels = rows.names[rows.truth[row]], [label for label, _ in top]
        if truth not in labels[1:]:
            return lead
        place = labels.index(truth) + 1
        return sentences(
            lead, message("The given label, {name}, is in place {place}.", name=quoted(truth), place=place)
        )
