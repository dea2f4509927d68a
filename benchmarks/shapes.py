"""Simulated files of the shapes that nothing was tuned for, each through the command line."""

import csv
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from benchmarks.data import models_frame, standard_csv, standard_frame, stored
from benchmarks.markdown import duration, memory, table, verdict
from benchmarks.processes import CommandError, ours, run, run_in_turns
from evalcore.util.wording import number

MOST_REPORT_BYTES = 6_000_000


def _class_scores(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    names = np.array([f"c{code:03}" for code in range(1_000)])
    truth, logits = rng.integers(0, len(names), rows), rng.normal(size=(rows, len(names)))
    logits[np.arange(rows), truth] += 4
    scores = pd.DataFrame(softmax(2 * logits, axis=1).round(6), columns=[f"prob_{name}" for name in names])
    return pd.concat([pd.DataFrame({"id": np.arange(rows), "truth": names[truth]}), scores], axis=1)


def _labels(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    truths = {f"true_tag{code:02}": (rng.random(rows) < 0.2 / (1 + code / 5)).astype(int) for code in range(100)}
    scores = {name.replace("true", "prob"): expit(rng.normal(4 * y - 3, 1.5)).round(4) for name, y in truths.items()}
    return pd.DataFrame({"id": np.arange(rows), "region": standard_frame(rows)["region"], **truths, **scores})


def _regression(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    frame, truth = standard_frame(rows).rename(columns={"score": "prediction"}), rng.lognormal(5, 0.6, rows)
    error = rng.normal(0, np.where(frame["region"] == "north", 0.3, 0.15))
    return frame.assign(truth=truth.round(2), prediction=(truth * np.exp(error)).round(2))


def _weights(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    return standard_frame(rows).assign(weight=rng.lognormal(0, 0.7, rows).round(4))


def _words(count: int, rng: np.random.Generator) -> np.ndarray:
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    return np.array(["".join(rng.choice(letters, size)) for size in rng.integers(2, 10, count)], object)


def _long_text(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    words = _words(20_000, rng)
    texts = [" ".join(words[rng.zipf(1.2, size) % len(words)]) for size in rng.integers(50, 300, rows)]
    return standard_frame(rows).assign(text=[f'{text},\n"{text[:9]}"' for text in texts])


def _long_answers(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A language model's replies of 300 words, each of which ends by naming one of 77 classes."""
    words = _words(5_000, rng)
    classes = np.array([f"{word}_request" for word in rng.choice(np.unique(words), 77, replace=False)])
    truth = rng.choice(classes, rows)
    named = np.where(rng.random(rows) < 0.8, truth, rng.choice(classes, rows))
    replies = [f"{' '.join(rng.choice(words, 296))}. The answer is {name}." for name in named]
    return pd.DataFrame({"truth": truth, "prediction": replies})


def _many_columns(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = standard_frame(rows)
    kinds: list[Callable[[], np.ndarray]] = [
        lambda: rng.normal(size=rows).round(3),
        lambda: rng.integers(0, 50, rows),
        lambda: rng.choice(["red", "green", "blue", "grey"], rows),
    ]
    features = {f"feature_{place}": kinds[place % len(kinds)]() for place in range(500 - frame.shape[1])}
    return pd.concat([frame, pd.DataFrame(features)], axis=1)


def _unused_numbers(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """The names are not numbered. Numbered columns could be a score for each class, so guessing would read them."""
    names = [f"{consonant}{vowel}k_size" for consonant in "bcdfgh" for vowel in "aeiou"]
    return standard_frame(rows).assign(**{name: rng.normal(size=rows).round(3) for name in names})


def _label_lists(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    truth = rng.integers(0, 5_000, (rows, 2))
    predicted = np.where(rng.random(truth.shape) < 0.7, truth, rng.integers(0, 5_000, truth.shape))
    return pd.DataFrame(
        {name: [f"{a:x}x|{b:x}x" for a, b in sets] for name, sets in (("truth", truth), ("prediction", predicted))}
    )


def _scores_in_a_cell(rows: int, rng: np.random.Generator, *, as_dictionary: bool) -> pd.DataFrame:
    truth, logits = rng.integers(0, 5, rows), rng.normal(size=(rows, 5))
    logits[np.arange(rows), truth] += 2
    scores = softmax(logits, axis=1).round(5).tolist()
    return pd.DataFrame(
        {"truth": truth, "scores": [dict(zip("01234", x, strict=True)) for x in scores] if as_dictionary else scores}
    )


@dataclass(frozen=True)
class Shape:
    name: str
    rows: int
    make: Callable[[int, np.random.Generator], pd.DataFrame]
    options: tuple[str, ...] = ()
    command: str = "evaluate"
    suffix: str = "csv"
    is_quoted: bool = False  # the header and all text, as R and Arrow write them

    def file(self, rows: int) -> Path:
        def write(path: Path) -> None:
            frame = self.make(rows, np.random.default_rng(2))
            if self.suffix == "xlsx":
                frame.to_excel(path, index=False)
            elif self.suffix == "parquet":
                frame.to_parquet(path, index=False)
            else:
                frame.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC if self.is_quoted else csv.QUOTE_MINIMAL)

        return stored(f"{self.name.replace(',', '').replace(' ', '-')}-{rows}.{self.suffix}", write)


LONG_ANSWERS = Shape("labels in long answers", 20_000, _long_answers, ("--extract", "class"))
SHAPES = [
    Shape("1,000 class scores", 50_000, _class_scores),
    Shape("100 labels", 100_000, _labels),
    Shape("two of 5,000 labels", 100_000, _label_lists),
    Shape("a list of scores", 200_000, partial(_scores_in_a_cell, as_dictionary=False)),
    Shape("a dictionary of scores", 200_000, partial(_scores_in_a_cell, as_dictionary=True)),
    Shape("regression", 1_000_000, _regression),
    Shape("weights", 1_000_000, _weights, ("--weight", "weight")),
    Shape("long text", 200_000, _long_text),
    LONG_ANSWERS,
    Shape("500 columns", 100_000, _many_columns),
    Shape("quoted header and text", 4_000_000, lambda rows, _: standard_frame(rows), is_quoted=True),
    Shape("Parquet with 30 unused columns", 4_000_000, _unused_numbers, suffix="parquet"),
    Shape("Excel", 100_000, lambda rows, _: standard_frame(rows), suffix="xlsx"),
    Shape("ten models", 1_000_000, lambda rows, _: models_frame(rows, 10), command="compare"),
]


def shapes(sizes: list[int] | None, repeats: int) -> str:
    """Each shape has its own size, which `sizes` can only lower."""
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        run(ours("report", standard_csv(10_000), "-o", report))  # compiles what is imported
        lines = [_line(shape, min(shape.rows, max(sizes or [shape.rows])), repeats, report) for shape in SHAPES]
    header = ["Shape", "Rows", "File", "Metrics", "Peak", "Report", "Peak", "Report size", "Under 6 MB", "Mistakes"]
    return f"## Other shapes, whole process\n\n{table(header, lines)}"


def _line(shape: Shape, rows: int, repeats: int, report: Path) -> list[str]:
    file = shape.file(rows)
    cells = [shape.name, f"{rows:,}", _megabytes(file)]
    one_model = ["--model", "score_a"] if shape.command == "compare" else []
    try:
        runs = run_in_turns(
            repeats,
            ours(shape.command, file, "--json", *shape.options),
            ours("report", file, "-o", report, *shape.options),
            ours("mistakes", file, "-o", report.with_suffix(".csv"), *shape.options, *one_model),
        )
    except CommandError as error:
        print(f"{shape.name}: {error}", file=sys.stderr)
        return [*cells, *["failed"] * 5, verdict(False), "failed"]
    measured = [text for done in runs[:2] for text in (duration(done.seconds), memory(done.peak))]
    mistakes = f"{duration(runs[2].seconds)} ({runs[2].seconds / runs[0].seconds:.1f}x)"
    return [*cells, *measured, _megabytes(report), verdict(report.stat().st_size < MOST_REPORT_BYTES), mistakes]


def _megabytes(file: Path) -> str:
    return f"{number(file.stat().st_size / 1e6)} MB"
