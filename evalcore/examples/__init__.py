"""Example files to open with one click. `python -m evalcore.examples.make` writes them."""

from dataclasses import dataclass, field
from pathlib import Path

from evalcore.data.roles import Model, Roles
from evalcore.util.messages import message
from evalcore.view.view import View

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    file: str
    roles: Roles
    view: View = field(default_factory=View)

    @property
    def path(self) -> Path:
        return FOLDER / self.file

    @property
    def pictures(self) -> list[Path]:
        return list(FOLDER.glob(f"{self.path.stem}-pictures.zip"))


EXAMPLES = (
    Example(
        message("Simulated card fraud"),
        message("40,000 payments, about 1% of them fraud, scored by two models. Both have blind spots."),
        "fraud.csv.gz",
        Roles(models=(Model("Model v1", scores=("score_v1",)), Model("Model v2", scores=("score_v2",)))),
    ),
    Example(
        message("Simulated loans"),
        message(
            "A model trained on the columns beside it. It has a blind spot and hard cases, and one column is a leak."
        ),
        "loans.csv",
        Roles(),
        View(nouns="loans"),
    ),
    Example(
        message("Simulated clinic visits"),
        message("Several visits of each patient, split into training, validation and test. The model has overfitted."),
        "clinic.csv",
        Roles(),
        View(nouns="visits"),
    ),
    Example(
        message("Handwritten digits"),
        message(
            "Ten classes, with pictures. Cross-validated probabilities on the UCI digits, as shipped with scikit-learn."
        ),
        "digits.csv",
        Roles(),
    ),
    Example(
        message("Diabetes progression"),
        message("Regression. Two cross-validated models on the data of Efron and others, from scikit-learn."),
        "diabetes.csv",
        Roles(models=(Model("Linear", prediction=("pred_linear",)), Model("Forest", prediction=("pred_forest",)))),
        View(nouns="patients"),
    ),
    Example(
        message("Simulated ridership"),
        message(
            "A forecast with quantiles for four stations, made each week for seven days ahead. Its band is too narrow."
        ),
        "demand.csv",
        Roles(),
    ),
    Example(
        message("Ten suspects"),
        message("A toy to check by hand: three robbers, one officer who arrests everyone and one who arrests one."),
        "ten-suspects.csv",
        Roles(
            truth=("robber",),
            models=(Model("Officer A", prediction=("officer_a",)), Model("Officer B", prediction=("officer_b",))),
        ),
        View(nouns="suspects", names=(("1", "robber"), ("0", "innocent"))),
    ),
)
