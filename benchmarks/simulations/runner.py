"""The options and the output that the simulations share."""

import argparse
from collections.abc import Iterable, Sequence


def options(description: str | None, runs: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=runs, help="simulated files for each line")
    parser.add_argument("--only", default="", help="run only the cases whose name contains this")
    return parser.parse_args()


def print_table(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for line in lines:
        print(f"| {' | '.join(line)} |", flush=True)
    print()
