"""What each command does. Results go to standard output; how the files were read goes to standard error."""

import json
import sys
from pathlib import Path
from typing import Any

from evalcore import api
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.mistakes import RowFilter
from evalcore.analysis.requirements import unmet, unmet_by_challengers
from evalcore.analysis.row_table import as_csv, as_frame
from evalcore.applicability import refuse
from evalcore.errors import InputError
from evalcore.present import terminal
from evalcore.wording import plural


def say(text: str) -> None:
    print(terminal.printable(text), file=sys.stderr)


def _show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(terminal.printable(text).encode(encoding, "replace").decode(encoding))


def _show_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False, indent=2 if sys.stdout.isatty() else None))


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    return options | {name: dict(options[name]) for name in ("map", "threshold") if options.get(name)}


def _evaluation(files: list[str], options: dict[str, Any]) -> Evaluation:
    evaluation = api.evaluate(files[0], **_keywords(options))
    say(evaluation.dataset.reading)
    return evaluation


def _refuse(options: dict[str, Any], names: list[str], reason: str) -> None:
    refuse([name for name, value in options.items() if value not in (None, False)], names, reason)


def _say_notices(evaluations: list[Evaluation]) -> None:
    for notice in dict.fromkeys(notice for evaluation in evaluations for notice in evaluation.original.notices):
        say(str(notice))


def _status(failures: list[str]) -> int:
    for failure in failures:
        say(failure)
    return 1 if failures else 0


def _check_output(output: str, inputs: list[str | None]) -> Path:
    path = Path(output)
    if path.exists() and any(Path(name).exists() and path.samefile(name) for name in filter(None, inputs)):
        raise InputError(f"{output} is one of the input files, and would be overwritten. Choose another name.")
    return path


def evaluate(files: list[str], as_json: bool, require: list[str] | None, **options: Any) -> int:
    evaluation = _evaluation(files, options)
    failures = [reason for condition in require or () if (reason := unmet(evaluation, condition))]
    _show_json(evaluation.to_dict()) if as_json else _show(terminal.evaluation_text(evaluation))
    return _status(failures)


def threshold(files: list[str], as_json: bool, **options: Any) -> int:
    if options["cost_fp"] is None and options["cost_fn"] is None:
        _refuse(options, ["threshold"], "this command finds one, and compares it with yours only by cost (--cost-fp)")
    evaluation = _evaluation(files, options)
    _say_notices([evaluation])
    _show_json(evaluation.best_threshold()) if as_json else _show(terminal.threshold_text(evaluation))
    return 0


def mistakes(
    files: list[str], as_json: bool, suspect_labels: bool, limit: int | None, output: str | None, **options: Any
) -> int:
    _refuse(options, ["average", "beta"], "the list of mistakes has no metric")
    path = None if output is None else _check_output(output, [*files, options["truth_file"]])
    evaluation = _evaluation(files, options)
    _say_notices([evaluation])
    chosen = RowFilter(suspects=suspect_labels)
    table = evaluation.mistake_table(chosen, limit, as_written=path is not None or not as_json)
    if path is not None:
        path.write_bytes(as_csv(table))
        say(f"Wrote {plural(len(table), 'row')} to {path}.")
    if as_json:
        records = json.loads(as_frame(table).to_json(orient="records", date_format="iso", double_precision=15))
        _show_json({"rows": len(evaluation.select(chosen)), "mistakes": records})
    elif path is None:
        text = as_csv(table).decode("utf-8-sig")
        sys.stdout.buffer.write((terminal.printable(text) if sys.stdout.isatty() else text).encode())
    return 0


def slices(files: list[str], as_json: bool, **options: Any) -> int:
    _refuse(options, ["average", "beta"], "slices are judged by their errors, not by a metric")
    evaluation = _evaluation(files, options)
    _say_notices([evaluation])
    if as_json:
        found = evaluation.weak_slices()
        _show_json({"slices": evaluation.slice_records(), "tried": found.tried, "left_out": found.left_out})
    else:
        _show(terminal.slices_text(evaluation))
    return 0


def compare(files: list[str], as_json: bool, require: list[str] | None, **options: Any) -> int:
    comparison = api.compare(*files, **_keywords(options))
    say(comparison.dataset.reading)
    _say_notices(list(comparison.evaluations.values()))
    failures = [reason for condition in require or () for reason in unmet_by_challengers(comparison, condition)]
    _show_json(comparison.to_dict()) if as_json else _show(terminal.comparison_text(comparison))
    return _status(failures)


def report(
    files: list[str],
    as_json: bool,
    output: str,
    with_rows: bool,
    title: str | None,
    columns: list[str] | None,
    **options: Any,
) -> int:
    path = _check_output(output, [*files, options["truth_file"]])
    evaluation = Evaluation(*api.load(files, **_keywords(options)))
    say(evaluation.dataset.reading)
    _say_notices([evaluation])
    api.report(evaluation, path, with_rows=with_rows, title=title, columns=columns)
    _show_json({"output": str(path), "bytes": path.stat().st_size}) if as_json else say(f"Wrote {path}.")
    return 0


def app(files: list[str], port: int, host: str, no_browser: bool, **options: Any) -> int:
    from evalcore.cli.launch import launch

    if not files:
        _refuse(options, list(options), "there is no file to read")
    return launch(files, _keywords(options), host, port, open_browser=not no_browser)
