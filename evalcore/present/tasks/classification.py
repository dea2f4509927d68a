"""What the tasks share that tell classes or labels apart."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from typing_extensions import TypeVar

from evalcore.analysis import remarks
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.findings import classes, general, scores
from evalcore.analysis.findings.finding import Finding
from evalcore.errors import Notice
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import RECALL
from evalcore.present.blocks import Folded, Section, Sentence, Slider, TextRows, Working
from evalcore.present.cards import estimate_text
from evalcore.present.sections.classes import class_table
from evalcore.present.slice_findings import leaks_and_faults
from evalcore.present.slider import slider_data
from evalcore.present.tasks.controls import CompareControls, CorrectionControl, OneClass, RowControls, ThresholdControls
from evalcore.present.tasks.discrete import DiscretePresenter
from evalcore.present.tasks.presenter import Json
from evalcore.present.working import of_many_classes
from evalcore.stats.summary import Summary
from evalcore.tasks.classification import Classification
from evalcore.tasks.many_classes import ManyClasses
from evalcore.util.arrays import largest
from evalcore.util.messages import message
from evalcore.util.wording import number, percent, rounded

Task_co = TypeVar("Task_co", bound=Classification, covariant=True)

_MOST_SLIDERS = 6
_STEPS_OF_A_SMALL_SLIDER = 200


class ClassificationPresenter(DiscretePresenter[Task_co]):
    presents: ClassVar[type] = Classification
    class_noun: ClassVar[str] = message("Class")

    def class_table(self) -> Section:
        return class_table(self.analysis, self.class_noun)

    def remarks_on_settings(self) -> list[Notice | None]:
        return [*super().remarks_on_settings(), remarks.searched_threshold_notice(self.analysis)]

    def quick_findings(self) -> Iterator[Finding]:
        yield from self.doubtful_input()
        yield from scores.reversed_scores(self.analysis)
        yield from general.costlier_than_a_blind_guess(self.analysis)
        yield from self.too_good()
        yield from classes.never_found(self.analysis)
        yield from classes.accuracy_trap(self.analysis)
        yield from general.too_few(self.analysis)
        yield from self.too_few_in_classes()
        yield from classes.unanswered(self.analysis)

    def too_good(self) -> Iterator[Finding]:
        yield from ()

    def too_few_in_classes(self) -> Iterator[Finding]:
        return classes.too_few_of_most_classes(self.analysis)

    def json(self) -> Json:
        summary, metrics = self.analysis.summary, self.analysis.class_catalogue
        per_class = {
            label: {key: metric.estimate(summary, code=code).to_dict() for key, metric in metrics.items()}
            for code, label in enumerate(self.rows.classes)
        }
        return super().json() | {"classes": list(self.rows.classes), "per_class": per_class}

    def offers_threshold_page(self) -> bool:
        """Among the other columns, a score may have been overlooked."""
        return self.analysis.whole.has_scores or bool(self.analysis.dataset.other_columns)

    def worst_first(self, chosen: RowFilter) -> str:
        if not self.rows.has_scores:
            return super().worst_first(chosen)
        if chosen.wrong_only:
            return message("The most confident mistakes come first.")
        return message("The most confident answers come first.")

    def row_controls(self) -> RowControls:
        return RowControls(self.rows.classes, self.rows.answers, has_suspects=self.rows.has_all_scores)

    def correction_control(self) -> CorrectionControl:
        return OneClass(self.rows.classes)

    def compare_controls(self, comparison: ModelComparison[Any]) -> CompareControls:
        return CompareControls(has_matrix=True)


class ManyClassesPresenter(ClassificationPresenter[Task_co]):
    presents: ClassVar[type] = ManyClasses

    def working(self, metric: Metric) -> Working:
        return of_many_classes(self.analysis, metric)

    def weakest_class(self) -> int:
        counts = self.analysis.summary.counts
        return int(np.where(counts.actual > 0, RECALL.of(counts), np.inf).argmin())

    def weakest_sentence(self) -> str:
        """Nothing, if a finding says it."""
        counts, weakest = self.analysis.summary.counts, self.weakest_class()
        named = {one.subject for check in (classes.never_found, classes.seldom_found) for one in check(self.analysis)}
        if self.rows.classes[weakest] in named:
            return ""
        recall = percent(counts.tp[weakest] / counts.actual[weakest])
        return message(
            "It is weakest on {name}, of which it finds {share}.", name=self.rows.label(weakest), share=recall
        )

    def threshold_controls(self) -> ThresholdControls:
        rows = self.analysis.whole
        if not rows.scores:
            problem = message(
                "A threshold needs the model's scores. Add a column for each class, such as “prob_{name}”, and upload "
                "the file again.",
                name=rows.classes[0],
            )
            return ThresholdControls(problem)
        return ThresholdControls(labels=tuple(rows.classes[code] for code in sorted(rows.scores)))

    def threshold_report(self) -> tuple[str, Section]:
        """A slider for each of the classes with the most errors."""
        rows, counts = self.rows, self.analysis.summary.counts
        codes = [code for code in np.argsort(-(counts.fp + counts.fn), kind="stable").tolist() if code in rows.scores]
        section: Section = [
            Folded(
                f"class{code}",
                message("{name} against the rest", name=rows.label(code)),
                partial(self._slider, rows.classes[code]),
            )
            for code in codes[:_MOST_SLIDERS]
        ]
        if len(codes) > _MOST_SLIDERS:
            note = message("These are the {count} with the most errors.", count=_MOST_SLIDERS)
            section.append(Sentence(note, "soft"))
        return message("Thresholds"), section

    def _slider(self, label: str) -> Section:
        return [Slider(slider_data(self.analysis.against_rest(label), _STEPS_OF_A_SMALL_SLIDER))]

    def top_scores(self, summary: Summary[Any], row: int, most: int = 5) -> list[tuple[str, float]]:
        rows = summary.rows
        codes, row_scores = list(rows.scores), np.array([score[row] for score in rows.scores.values()])
        return [(rows.names[codes[place]], float(row_scores[place])) for place in largest(row_scores, most)]

    def compare_controls(self, comparison: ModelComparison[Any]) -> CompareControls:
        has_scores = any(rows.scores for rows in comparison.shared_rows.values())
        return CompareControls(comparison.rows.classes, has_class_curves=has_scores, has_matrix=True)

    def class_by_model(self, comparison: ModelComparison[Any], key: str) -> TextRows:
        metric, summaries, rows = comparison.catalogue[key], comparison.summaries, comparison.rows
        lines = [[self.class_noun, *summaries]]
        for code, name in enumerate(rows.names[: len(rows.classes)]):
            estimates = (metric.estimate(summary, code=code) for summary in summaries.values())
            lines.append([name, *(estimate_text(metric, estimate) for estimate in estimates)])
        return lines

    def slow_findings(self) -> Iterator[Finding]:
        yield from leaks_and_faults(self)
        yield from classes.seldom_found(self.analysis)
        yield from classes.seldom_right(self.analysis)
        yield from general.overfitted(self.analysis)
        yield from self.better_model()


def distance_figures(score: float, threshold: float) -> dict[str, str]:
    """For a sentence on how close a call was."""
    return {"score": number(score), "gap": number(abs(score - threshold)), "threshold": rounded(threshold)}


def plain_count(count: float) -> float:
    """A whole count as an integer, for the JSON."""
    return int(count) if count == int(count) else float(count)
