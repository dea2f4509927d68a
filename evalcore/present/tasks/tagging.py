"""Tagged words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.confusion import MOST_CLASSES, Confusion
from evalcore.analysis.findings import general
from evalcore.analysis.findings.entities import type_counts, weak_type
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.slices import Weakness
from evalcore.metrics.tasks.tagging import entity_metrics
from evalcore.present.blocks import Matrix, Picture, Section, Sentence, TextTable
from evalcore.present.cards import estimate_text
from evalcore.present.tasks.classification import plain_count
from evalcore.present.tasks.controls import RowControls, ThresholdControls
from evalcore.present.tasks.discrete import RIGHT_OR_WRONG, DiscretePresenter, split_bar
from evalcore.present.tasks.presenter import Json, lead_in_metric
from evalcore.stats.summary import Summary
from evalcore.tasks.entities import MISTAKES
from evalcore.tasks.tagging import NO_ENTITY, Tagging
from evalcore.util.arrays import largest
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, capitalized, counted, joined, listed, percent, sentences

_FEWEST_OF_A_TYPE = 5  # entities; a sound model may well find none of fewer


def _entities(size: float) -> str:
    return counted("{count} entity", "{count} entities", size)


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
        finds, marks = message("These words hold no entity."), message("It marks none.")
        if true:
            finds = message("The model finds {share} of {entities}.", share=recall, entities=_entities(true))
        if predicted:
            marks = message(
                "Of the {count} that it marks, {share} are right.", count=amount(predicted), share=precision
            )
        bars = [
            *split_bar(
                message("The true entities"), found, true, message_in("bar", "found"), message_in("bar", "not found")
            ),
            *split_bar(message("The entities that it marks"), found, predicted, *RIGHT_OR_WRONG),
        ]
        return [Sentence(sentences(finds, marks), "answer"), Picture(bars)]

    def accuracy_sentence(self, right: str, total: str, nouns: str) -> str:
        return message(
            "{right} of {total} {nouns} have the right tag. Words outside any entity flatter this.",
            right=right,
            total=total,
            nouns=nouns,
        )

    def details(self) -> Section:
        rows, counts = self.rows, type_counts(self.rows)
        names = [*map(rows.words.name, rows.types), NO_ENTITY]
        errors = (counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal())[:-1]
        shown = (
            sorted(largest(errors, MOST_CLASSES - 2).tolist()) if len(errors) >= MOST_CLASSES else range(len(errors))
        )
        rest = tuple(sorted(set(range(len(errors))) - set(shown)))
        members = [*((code,) for code in shown), *([rest] if rest else []), (len(errors),)]
        labels = [
            names[codes[0]] if len(codes) == 1 else message("({count} other)", count=amount(len(codes)))
            for codes in members
        ]
        merged = np.array([[counts[np.ix_(true, predicted)].sum() for predicted in members] for true in members])
        lines = [[capitalized(kind), amount(size)] for kind, size in self._mistakes().items()]
        note = message(
            "An entity with a wrong boundary begins or ends on another word. The matrix counts it twice: the true one "
            "as missed, and the model's as invented."
        )
        return [
            Matrix(
                Confusion(labels, members, merged, nouns=message("entities")),
                is_two_sided=False,
                beside=TextTable(
                    message("Kinds of mistake"),
                    [[message_in("column", "Mistake"), message_in("how many", "Entities")], *lines],
                ),
            ),
            Sentence(note, "soft"),
        ]

    def class_table(self) -> Section:
        rows, summary = self.rows, self.analysis.summary
        lines = [
            [
                message_in("entity", "Type"),
                message_in("how many", "Entities"),
                message("Precision"),
                message("Recall"),
                message("F{beta}", beta=1),
            ]
        ]
        for code, name in enumerate(rows.types):
            texts = (estimate_text(metric, metric.estimate(summary)) for metric in entity_metrics(code))
            lines.append([rows.words.name(name), amount(rows.size_of(rows.is_true(code))), *texts])
        return [Sentence(message("Each type of entity"), "heading"), TextTable(message("Each type of entity"), lines)]

    def quick_findings(self) -> Iterator[Finding]:
        rows, (true, _, found) = self.rows, self._sizes()
        yield from self.doubtful_input()
        yield from general.too_good(self.analysis, "entity_f1")
        if true and not found:
            accuracy = percent(self.analysis.metric("accuracy").value)
            text = message(
                "The model finds none of the {entities}, although {share} of its tags are right.",
                entities=_entities(true),
                share=accuracy,
            )
            yield Finding("no_skill", text, "matrix")
        elif never_found := [
            rows.words.name(name)
            for code, name in enumerate(rows.types)
            if rows.size_of(rows.is_true(code)) >= _FEWEST_OF_A_TYPE and not rows.is_found(code).any()
        ]:
            text = message("The model finds no entity of type {types}.", types=listed(never_found, last="or"))
            yield Finding("never_found", text, "matrix")
        yield from weak_type(self.analysis)
        if true < general.FEWEST_TO_JUDGE:
            text = message(
                "The test has only {entities}, too few to judge the model. Read the ranges, not the single values.",
                entities=_entities(true),
            )
            yield Finding("too_few", text)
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
        lines = zip(labels, type_counts(summary.rows), strict=True)
        return {label: dict(zip(labels, map(plain_count, line), strict=True)) for label, line in lines}

    def threshold_controls(self) -> ThresholdControls:
        return ThresholdControls(
            message("Tags have no threshold. See their errors on the Overview."), may_have_scores=False
        )

    def mistakes_headline(self) -> str:
        sizes = self._mistakes()
        if not any(sizes.values()):
            return message("The model finds all {entities}, and invents none.", entities=_entities(self._sizes()[0]))
        kinds = [
            message_in("entity", "{count} {kind}", count=amount(size), kind=kind)
            for kind, size in sizes.items()
            if size
        ]
        return counted(
            "The model makes {count} mistake on entities: {kinds}.",
            "The model makes {count} mistakes on entities: {kinds}.",
            sum(sizes.values()),
            kinds=joined(kinds),
        )

    def row_controls(self) -> RowControls:
        types = (*self.rows.types, NO_ENTITY)
        return RowControls(types, types, directions=MISTAKES)

    def fault_text(self, weakness: Weakness) -> str:
        return self.errors_text(weakness, weakness.text(weakness.rate))

    def errors_text(self, weakness: Weakness, rate: str) -> str:
        return message("fails to find {share} of the entities", share=rate)

    def lead_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        return lead_in_metric(comparison, name)

    def changes_sentence(self, comparison: ModelComparison[Any], name: str) -> str:
        rows, pairing = comparison.rows, comparison.pairing(name)
        fixed, broke = amount(rows.size_of(pairing.fixed)), amount(rows.size_of(pairing.broke))
        return message(
            "{model} fixes {fixed} of {baseline}'s mistakes on entities, and makes {broken} new ones.",
            model=name,
            fixed=fixed,
            baseline=comparison.baseline,
            broken=broke,
        )
