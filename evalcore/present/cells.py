"""What the rows in a cell of the confusion matrix have in common."""

from dataclasses import dataclass

from evalcore.analysis.errors.confusion import top_confusions
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices import Slice
from evalcore.errors import InputError
from evalcore.tables.labels import find_class
from evalcore.tasks.classification import Classification
from evalcore.tasks.decisions import AnswerFilter
from evalcore.util.messages import message
from evalcore.util.wording import percent, quoted
from evalcore.view.needs import Need

_MOST_CONFUSIONS = 3


@dataclass(frozen=True)
class Cell:
    """Its rows, and the names of their true class and of their answer."""

    rows: AnswerFilter
    true: str
    predicted: str

    @classmethod
    def of(cls, analysis: Analysis, true: int, predicted: int) -> "Cell":
        names = (analysis.rows.words.name(analysis.rows.answers[code]) for code in (true, predicted))
        return cls(AnswerFilter(wrong_only=False, true=(true,), predicted=(predicted,)), *names)

    @classmethod
    def named(cls, analysis: Analysis, true: object, predicted: object) -> "Cell":
        """From the classes as a user types them."""
        rows = analysis.rows
        if Need.CLASSES not in analysis.offers:
            raise InputError(f"--true and --predicted cannot be used here: {rows.why_not(Need.CLASSES)}.")
        if true is None or predicted is None:
            raise InputError("A cell needs both its true class (--true) and its predicted class (--predicted).")
        true_code = rows.classes.index(find_class(str(true), rows.classes))
        return cls.of(analysis, true_code, rows.answers.index(find_class(str(predicted), rows.answers)))

    def sentence(self, weak: Slice, nouns: str) -> str:
        (weakness,) = weak.weaknesses
        return message(
            "Where {group}, {share} of the {true} {nouns} are called {predicted}, against {elsewhere} elsewhere.",
            group=weak.description,
            share=percent(weakness.rate),
            true=quoted(self.true),
            nouns=nouns,
            predicted=quoted(self.predicted),
            elsewhere=percent(weakness.rate_elsewhere),
        )


def commonest_confusions(analysis: Analysis[Classification]) -> list[Cell]:
    pairs = top_confusions(analysis.summary, _MOST_CONFUSIONS)
    return [Cell.of(analysis, true, predicted) for true, predicted, _ in pairs]
