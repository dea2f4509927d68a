"""Results as Markdown."""

from collections.abc import Iterable, Sequence

from evalcore.util.wording import number


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines))


def duration(seconds: float) -> str:
    return f"{number(seconds)} s" if seconds >= 1 else f"{number(1000 * seconds)} ms"


def memory(size: float) -> str:
    return f"{size / 2**20:,.0f} MiB"


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"
