"""Example files to open with one click. `python -m evalcore.examples.make` writes them."""

from dataclasses import dataclass
from pathlib import Path

from evalcore.roles import Model, Roles

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    file: str
    roles: Roles

    @property
    def path(self) -> Path:
        return FOLDER / self.file


EXAMPLES = (
    Example(
        "Card fraud",
        "Simulated payments, about 1% of them fraud, scored by two models. One segment is weak.",
        "fraud.csv.gz",
        Roles(truth=("actual",), positive="fraud"),
    ),
    Example(
        "Handwritten digits",
        "Ten classes. Cross-validated probabilities on the UCI digits, as shipped with scikit-learn.",
        "digits.csv",
        Roles(),
    ),
    Example(
        "Diabetes progression",
        "Regression. Two cross-validated models on the data of Efron and others, from scikit-learn.",
        "diabetes.csv",
        Roles(task="regression"),
    ),
    Example(
        "Ten suspects",
        "A toy to check by hand: three robbers, one officer who arrests everyone and one who arrests one.",
        "ten-suspects.csv",
        Roles(truth=("robber",), models=(Model(prediction=("officer_a",)), Model(prediction=("officer_b",)))),
    ),
)
