"""The options and the output that the simulations share."""

import argparse
from collections.abc import Iterable, Sequence


def parser(description: str | None, runs: int) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--runs", type=int, default=runs, help="simulated files for each line")
    arguments.add_argument("--only", default="", help="run only the cases whose name contains this")
    return arguments


def options(description: str | None, runs: int) -> argparse.Namespace:
    return parser(description, runs).parse_args()


def print_table(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for line in lines:
        print(f"| {' | '.join(line)} |", flush=True)
    print()
