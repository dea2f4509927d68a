"""Tagged words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import MOST_CLASSES, Confusion
from evalcore.analysis.findings import general
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.slices import Weakness
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import ACCURACY
from evalcore.metrics.tasks.tagging import entity_metrics
from evalcore.present.blocks import Matrix, Picture, Section, Sentence, TextTable
from evalcore.present.cards import estimate_text
from evalcore.present.tasks.classification import plain_count
from evalcore.present.tasks.controls import RowControls, ThresholdControls
from evalcore.present.tasks.discrete import DiscretePresenter, split_bar
from evalcore.present.tasks.presenter import Json, lead_in_metric
from evalcore.stats.summary import Summary
from evalcore.tasks.entities import MISTAKES
from evalcore.tasks.tagging import NO_ENTITY, Tagging
from evalcore.util.arrays import Floats, bincount, largest
from evalcore.util.wording import amount, joined, listed, percent, plural

_FEWEST_OF_A_TYPE = 5  # entities; a sound model may well find none of fewer


def _entities(size: float) -> str:
    return plural(size, "entity", "entities")


class TaggingPresenter(DiscretePresenter[Tagging]):
    presents = Tagging

    def _sizes(self) -> tuple[int, int, int]:
        """The true entities, the predicted ones, and those that are both."""
        rows = self.rows
        return rows.size_of(rows.is_true()), rows.size_of(rows.is_predicted()), rows.size_of(rows.is_found())

    def _mistakes(self) -> dict[str, int]:
        return {kind: self.rows.size_of(self.rows.mistake == code) for code, kind in enumerate(MISTAKES)}

    def opening(self) -> Section:
        true, predicted, found = self._sizes()
        recall, precision = (percent(self.analysis.metric(f"entity_{key}").value) for key in ("recall", "precision"))
        finds = f"The model finds {recall} of {_entities(true)}." if true else "These words hold no entity."
        marks = f"Of the {amount(predicted)} that it marks, {precision} are right." if predicted else "It marks none."
        bars = [
            *split_bar("The true entities", found, true, "found", "not found"),
            *split_bar("The entities that it marks", found, predicted, "right", "wrong"),
        ]
        return [Sentence(f"{finds} {marks}", "answer"), Picture(bars)]

    def plain_words(self, metric: Metric) -> str:
        if metric is ACCURACY:
            return f"{self.share_right()} have the right tag. Words outside any entity flatter this."
        return metric.meaning

    def details(self) -> Section:
        rows, counts = self.rows, _type_counts(self.rows)
        names = [*map(rows.words.name, rows.types), NO_ENTITY]
        errors = (counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal())[:-1]
        shown = (
            sorted(largest(errors, MOST_CLASSES - 2).tolist()) if len(errors) >= MOST_CLASSES else range(len(errors))
        )
        rest = tuple(sorted(set(range(len(errors))) - set(shown)))
        members = [*((code,) for code in shown), *([rest] if rest else []), (len(errors),)]
        labels = [names[codes[0]] if len(codes) == 1 else f"({len(codes):,} other)" for codes in members]
        merged = np.array([[counts[np.ix_(true, predicted)].sum() for predicted in members] for true in members])
        lines = [[kind.capitalize(), amount(size)] for kind, size in self._mistakes().items()]
        note = (
            "An entity with a wrong boundary begins or ends on another word. The matrix counts it twice: the true one "
            "as missed, and the model's as invented."
        )
        return [
            Matrix(
                Confusion(labels, members, merged, nouns="entities"),
                is_two_sided=False,
                beside=TextTable("Kinds of mistake", [["Mistake", "Entities"], *lines]),
            ),
            Sentence(note, "soft"),
        ]

    def class_table(self) -> Section:
        rows, summary = self.rows, self.analysis.summary
        lines = [["Type", "Entities", "Precision", "Recall", "F1"]]
        for code, name in enumerate(rows.types):
            texts = (estimate_text(metric, metric.estimate(summary)) for metric in entity_metrics(code))
            lines.append([rows.words.name(name), amount(rows.size_of(rows.is_true(code))), *texts])
        return [Sentence("Each type of entity", "heading"), TextTable("Each type of entity", lines)]

    def quick_findings(self) -> Iterator[Finding]:
        rows, (true, _, found) = self.rows, self._sizes()
        yield from self.doubtful_input()
        yield from general.too_good(self.analysis, "entity_f1")
        if true and not found:
            accuracy = percent(self.analysis.metric("accuracy").value)
            text = f"The model finds none of the {_entities(true)}, although {accuracy} of its tags are right."
            yield Finding("no_skill", text, "matrix")
        elif never_found := [
            rows.words.name(name)
            for code, name in enumerate(rows.types)
            if rows.size_of(rows.is_true(code)) >= _FEWEST_OF_A_TYPE and not rows.is_found(code).any()
        ]:
            yield Finding(
                "never_found", f"The model finds no entity of type {listed(never_found, last='or')}.", "matrix"
            )
        if true < general.FEWEST_TO_JUDGE:
            yield Finding("too_few", f"The test has only {_entities(true)}, {general.TOO_FEW}")
        else:
            yield from general.too_few(self.analysis)

    def json(self) -> Json:
        summary = self.analysis.summary
        per_class = {
            name: {metric.key: metric.estimate(summary).to_dict() for metric in entity_metrics(code)}
            for code, name in enumerate(self.rows.types)
        }
        return super().json() | {
            "classes": list(self.rows.types),
            "per_class": per_class,
            "entities": self._sizes()[0],
            "mistakes": {kind.replace(" ", "_"): size for kind, size in self._mistakes().items()},
        }

    def confusion_json(self, summary: Summary[Any]) -> Json:
        labels = [*summary.rows.types, NO_ENTITY]
        lines = zip(labels, _type_counts(summary.rows), strict=True)
        return {label: dict(zip(labels, map(plain_count, line), strict=True)) for label, line in lines}

    def threshold_controls(self) -> ThresholdControls:
        return ThresholdControls("Tags have no threshold. See their errors on the Overview.", may_have_scores=False)

    def mistakes_headline(self) -> str:
        sizes = self._mistakes()
        if not any(sizes.values()):
            return f"The model finds all {_entities(self._sizes()[0])}, and invents none."
        kinds = [f"{amount(size)} {kind}" for kind, size in sizes.items() if size]
        return f"The model makes {plural(sum(sizes.values()), 'mistake')} on entities: {joined(kinds)}."

    def row_controls(self) -> RowControls:
        types = (*self.rows.types, NO_ENTITY)
        return RowControls(types, types, directions=MISTAKES)

    def fault_text(self, weakness: Weakness) -> str:
        return f"fails to find {weakness.text(weakness.rate)} of the entities"

    def errors_text(self, weakness: Weakness, rate: str) -> str:
        return f"fails to find {rate} of the entities"

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        return lead_in_metric(comparison, name)

    def changes_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        rows, pairing = comparison.rows, comparison.pairing(name)
        fixed, broke = amount(rows.size_of(pairing.fixed)), amount(rows.size_of(pairing.broke))
        return f"{name} fixes {fixed} of {comparison.baseline}'s mistakes on entities, and makes {broke} new ones."


def _type_counts(rows: Tagging) -> Floats:
    """True types down and predicted ones across, with none last."""
    size = len(rows.types) + 1
    counts = np.zeros(size * size)
    for is_counted, true, predicted in rows.type_cells():
        weights = None if rows.sample_weight is None else rows.sample_weight[is_counted]
        counts += bincount(true[is_counted] * size + predicted[is_counted], weights, size * size)
    return counts.reshape(size, size)
