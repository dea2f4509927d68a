"""What mistakes cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.errors import InputError
from evalcore.tables.labels import find_class
from evalcore.util.arrays import Floats
from evalcore.util.messages import message
from evalcore.util.wording import quoted
from evalcore.view.kinds import CostRows


@dataclass(frozen=True)
class Prices:
    """`over` prices a prediction that is too high and `under` one that is too low, each as a number or a column.

    Among several classes, `matrix` has a row for each true class, with the cost of each answer.
    """

    over: float | str = 0
    under: float | str = 0
    matrix: CostRows = ()

    @property
    def are_plain_numbers(self) -> bool:
        """Otherwise they name columns or classes, which the rows may lack."""
        return not (self.matrix or isinstance(self.over, str) or isinstance(self.under, str))

    def between(self, classes: Sequence[str]) -> Floats:
        """The matrix for these classes, matched by name."""
        labels = {label: place for place, (label, _) in enumerate(self.matrix)}
        places = []
        for name in classes:
            try:
                places.append(labels[name if name in labels else find_class(name, labels)])
            except InputError as error:
                raise InputError(
                    message("The costs have no row for the class {name}. Add it.", name=quoted(name)), costs=()
                ) from error
        return np.array([costs for _, costs in self.matrix])[np.ix_(places, places)]
