"""What the tasks share whose metrics average over classes, each of which can be set against the rest."""

from abc import abstractmethod

import numpy as np

from evalcore.errors import InputError
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.util.arrays import Array
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message
from evalcore.view.needs import Need
from evalcore.view.view import View


class ManyClasses(Classification):
    def offers(self, view: View) -> set[Need]:
        return super().offers(view) | {Need.AVERAGE}

    def why_not(self, need: Need) -> str:
        if need is Need.POSITIVE_CLASS:
            return message("{reason}. Name it, as in --positive {name}", reason=need.value, name=self.classes[0])
        return super().why_not(need)

    def for_threshold(self) -> Binary:
        if not self.scores:
            return super().for_threshold()
        raise InputError(message("A threshold is for one class against the rest. Name it."), positive=self.classes[:1])

    @cached_recently
    def against_rest(self, code: int) -> Binary:
        binary = self.recast(
            Binary,
            classes=(message("not {name}", name=self.classes[code]), self.classes[code]),
            truth=self.is_true(code).view(np.int8),
            predicted=None if self.predicted is None else self._answers_against_rest(code),
            scores={1: self.scores[code]} if code in self.scores else {},
            confidence=None,
        )
        is_unmeasured = self.is_unmeasured(code)
        return binary if is_unmeasured is None else binary.take(np.flatnonzero(~is_unmeasured))

    @abstractmethod
    def _answers_against_rest(self, code: int) -> Array:
        """The file's own answers, as a binary task's codes."""
