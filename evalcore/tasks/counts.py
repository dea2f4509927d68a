"""Right and wrong answers tallied. Arrays may have any leading axes: thresholds, resamples or none."""

from dataclasses import dataclass

from evalcore.util.arrays import Bools, Floats


@dataclass(frozen=True)
class Counts:
    """Each class against the rest. Where there are several classes they lie along the last axis.

    `exact` counts the rows on which every label is right, and `total` all rows.
    """

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    exact: Floats
    total: Floats

    @classmethod
    def binary(cls, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> "Counts":
        return cls(tp, fp, fn, tn, tp + tn, tp + fp + fn + tn)

    @property
    def actual(self) -> Floats:
        return self.tp + self.fn

    @property
    def flagged(self) -> Floats:
        return self.tp + self.fp

    @property
    def is_ever_true(self) -> Bools:
        return self.actual > 0

    def of_class(self, code: int) -> "Counts":
        return Counts.binary(self.tp[..., code], self.fp[..., code], self.fn[..., code], self.tn[..., code])

    def pooled(self) -> "Counts":
        return Counts.binary(self.tp.sum(-1), self.fp.sum(-1), self.fn.sum(-1), self.tn.sum(-1))

    def of_classes(self, kept: Bools) -> "Counts":
        return Counts(
            self.tp[..., kept], self.fp[..., kept], self.fn[..., kept], self.tn[..., kept], self.exact, self.total
        )

    def leaving_each_out(self) -> "Counts":
        """The totals over the first axis, without each of its entries in turn."""
        return Counts(*(part.sum(0) - part for part in vars(self).values()))

    def mean(self) -> "Counts":
        return Counts(
            self.tp.mean(0), self.fp.mean(0), self.fn.mean(0), self.tn.mean(0), self.exact.mean(0), self.total.mean(0)
        )
