"""Which slices are large enough to be findings."""

from collections.abc import Callable
from dataclasses import dataclass

from evalcore.analysis.slices import Slice, Slices, Weakness
from evalcore.data.prices import Prices

_MOST_FAULTS = 2
_FAR_LESS, _LARGE_GAIN = 0.3, 0.02  # a second blind spot needs that share of the first one's gain, or this gain
# More errors are worth a finding if they are this many times, or this many points, above those elsewhere.
_TIMES_WORSE, _POINTS_WORSE = 1.5, 0.15
_LEAST_SHARE_OF_ERRORS = 0.02


@dataclass(frozen=True)
class Notable:
    """The slices that a reader is `shown`, and how many others are `withheld`."""

    shown: list[Slice]
    withheld: int


def faults(owners: Slices, readers: Slices) -> Notable:
    """Blind spots, or slices with more errors if there are no scores to tell."""

    def is_fault(weak: Slice) -> bool:
        if weak.blind_spot is not None:
            return weak.blind_spot.size == "large"
        return weak.diagnosis == "unknown" and has_many_errors(weak)

    return _notable(owners, readers, is_fault, _MOST_FAULTS)


def hardest(owners: Slices, readers: Slices, prices: Prices | None) -> Notable:
    """That mistakes cost most where the price of one is highest is no news."""
    priced = {prices.over, prices.under} if prices else set()

    def is_news(weak: Slice) -> bool:
        is_hard = weak.diagnosis == "hard" and weak.foreseen and has_many_errors(weak)
        return bool(is_hard) and not priced.issuperset(weak.columns)

    return _notable(owners, readers, is_news, 1)


def _notable(owners: Slices, readers: Slices, is_wanted: Callable[[Slice], bool], most: int) -> Notable:
    """They are chosen among the owner's, so that a reader gets the same verdict."""
    chosen: list[Slice] = []
    for weak in filter(is_wanted, owners.found):
        if len(chosen) < most and all(_adds_to(weak, earlier) for earlier in chosen):
            chosen.append(weak)
    as_shown = {weak.conditions: weak for weak in readers.found}
    shown = [as_shown[weak.conditions] for weak in chosen if weak.conditions in as_shown]
    return Notable(shown, len(chosen) - len(shown))


def _adds_to(weak: Slice, earlier: Slice) -> bool:
    """It does not if one lies within the other, or if it has far less to gain."""
    if set(weak.conditions) < set(earlier.conditions) or set(earlier.conditions) < set(weak.conditions):
        return False
    return not (weak.blind_spot and earlier.blind_spot) or weak.blind_spot.gain >= min(
        _FAR_LESS * earlier.blind_spot.gain, _LARGE_GAIN
    )


def has_many_errors(weak: Slice) -> bool:
    return weak.share_of_errors >= _LEAST_SHARE_OF_ERRORS and any(map(_is_large, weak.weaknesses))


def main_weakness(weak: Slice) -> Weakness:
    return max(weak.weaknesses, key=lambda weakness: (_is_large(weakness), weakness.excess))


def _is_large(weakness: Weakness) -> bool:
    if weakness.rate >= _TIMES_WORSE * weakness.rate_elsewhere:
        return True
    is_a_share = weakness.bias is None
    return is_a_share and weakness.rate >= weakness.rate_elsewhere + _POINTS_WORSE
