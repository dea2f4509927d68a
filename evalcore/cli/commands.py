"""What each command does. Results go to standard output; how the files were read goes to standard error."""

import codecs
import json
import sys
from pathlib import Path
from typing import Any

from evalcore import api
from evalcore.analysis.applicability import refuse
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.row_table import as_csv, as_frame, mistake_table
from evalcore.analysis.model import Analysis
from evalcore.analysis.remarks import left_out_notices
from evalcore.analysis.requirements import unmet, unmet_by_challengers
from evalcore.data.words import Words
from evalcore.errors import InputError, Notice
from evalcore.present.as_json import JsonObject
from evalcore.present.rule_export import check_ending
from evalcore.present.sections.experiment import setup_sentence
from evalcore.present.sections.mistakes import suspects_sentence
from evalcore.present.terminal import printable
from evalcore.results import Evaluation, Result
from evalcore.util.wording import exact
from evalcore.workspace.ingest import given_options, load


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _show_json(result: JsonObject) -> None:
    print(json.dumps(result, allow_nan=False, indent=2 if sys.stdout.isatty() else None))


def _status(failures: list[str]) -> int:
    for failure in failures:
        say(failure)
    return 1 if failures else 0


def _check_output(output: str, inputs: list[str | None]) -> Path:
    path = Path(output)
    if path.exists() and any(Path(name).exists() and path.samefile(name) for name in filter(None, inputs)):
        raise InputError(f"{output} is one of the input files, and would be overwritten. Choose another name.")
    return path


def _show(result: Result, as_json: bool, last_line: str = "") -> None:
    if as_json:
        _show_json(result.to_dict())
    else:
        print(printable(f"{result}\n\n{last_line}".rstrip()))


def _say_reading(analysis: Analysis, *, with_notices: bool = True) -> None:
    say(analysis.dataset.reading)
    if not with_notices:
        return
    if setup := setup_sentence(analysis):
        say(setup)
    notices: list[Notice] = []
    for name in analysis.dataset.models:
        model = analysis.changed(model=name)
        notices += [*model.original.notices, *left_out_notices(model.rows)]
    for notice in dict.fromkeys(notices):
        say(str(notice))


def evaluate(files: list[str], as_json: bool, require: list[str] | None, **options: Any) -> int:

    result = api.evaluate(files, **options)
    _say_reading(result.analysis, with_notices=False)  # they are part of the result
    reasons = (unmet(result.analysis, condition) for condition in require or ())
    failures = [reason for reason in reasons if reason]
    _show(result, as_json)
    return _status(failures)


def findings(files: list[str], as_json: bool, **options: Any) -> int:
    analysis = load(files, **options)
    _say_reading(analysis)
    _show(Evaluation(analysis).findings(), as_json)
    return 0


def threshold(files: list[str], as_json: bool, **options: Any) -> int:
    if options["cost_fp"] is None and options["cost_fn"] is None:
        refuse(given_options(options), ["threshold"], "this command finds one, and compares it with yours only by cost")
    result = api.evaluate(files, **options)
    _say_reading(result.analysis)
    best = result.best_threshold()
    which, value = "it" if best.met else "the nearest anyway", result.analysis.optimum().neat(best.threshold)
    by_row = "To decide row by row: evalcore rule. " if "cost_row_by_row" in best else ""
    which += " beside --rule" if options["rule"] else ""
    _show(best, as_json, f"{by_row}To use {'the threshold' if by_row else which}: --threshold={exact(value)}")
    return 0


def rule(files: list[str], as_json: bool, correct_slices: bool, output: str | None, **options: Any) -> int:
    refuse(given_options(options), ["rule"], "this command fits a new one to the model's own scores")
    if not correct_slices:
        refuse(
            given_options(options),
            ["ignore", "protected"],
            "it keeps a column out of the corrections (--correct-slices)",
        )
    path = None if output is None else _check_output(output, [*files, options["truth_file"], options["tune_on"]])
    if output is not None:
        check_ending(output)
    result = api.evaluate(files, **options)
    _say_reading(result.analysis)
    fitted = result.rule(correct_slices=correct_slices)
    if path is not None:
        fitted.save(path)
        say(f"Wrote the rule to {path}.")
    _show(fitted, as_json, "" if path else "To use it: -o rule.json, rule.py or rule.sql")
    return 0


def mistakes(
    files: list[str], as_json: bool, suspect_labels: bool, limit: int | None, output: str | None, **options: Any
) -> int:
    refuse(given_options(options), ["average", "beta", "prevalence"], "the list of mistakes has no metric")
    path = None if output is None else _check_output(output, [*files, options["truth_file"], options["tune_on"]])
    analysis, row_filter = api.evaluate(files, **options).analysis, RowFilter(suspects=suspect_labels)
    _say_reading(analysis)
    table = mistake_table(analysis, row_filter, limit, as_written=path is not None or not as_json)
    if suspect_labels:
        say(suspects_sentence(analysis))
    if path is not None:
        path.write_bytes(as_csv(table))
        say(f"Wrote {Words().count(len(table))} to {path}.")
    if as_json:
        records = json.loads(as_frame(table).to_json(orient="records", date_format="iso", double_precision=15))
        result = {"rows": len(analysis.select(row_filter)), "mistakes": records}
        if suspect_labels:
            result["wrong_labels"] = Evaluation(analysis).wrong_labels()
        _show_json(result)
    elif path is None:
        text = as_csv(table).removeprefix(codecs.BOM_UTF8)
        sys.stdout.buffer.write(printable(text.decode()).encode() if sys.stdout.isatty() else text)
    return 0


def slices(files: list[str], as_json: bool, true: str | None, predicted: str | None, **options: Any) -> int:
    refuse(
        given_options(options), ["average", "beta", "prevalence"], "slices are judged by their errors, not by a metric"
    )
    if true is not None or predicted is not None:
        refuse(given_options(options), ["slice"], "a cell is explained by the slices that the search finds")
    result = api.evaluate(files, **options)
    _say_reading(result.analysis)
    _show(result.weak_slices(true=true, predicted=predicted), as_json)
    return 0


def compare(files: list[str], as_json: bool, require: list[str] | None, margin: str | None, **options: Any) -> int:
    if margin is not None and not any(condition.strip().startswith("not-worse") for condition in require or ()):
        refuse(["margin"], ["margin"], "it belongs to --require not-worse")
    result = api.compare(*files, **options)
    _say_reading(result.analysis)
    failures = [
        reason for condition in require or () for reason in unmet_by_challengers(result.models, condition, margin)
    ]
    _show(result, as_json)
    return _status(failures)


def report(
    files: list[str],
    as_json: bool,
    output: str,
    with_rows: bool,
    title: str | None,
    columns: list[str] | None,
    language: str | None,
    **options: Any,
) -> int:
    path = _check_output(output, [*files, options["truth_file"], options["tune_on"]])
    analysis = load(files, **options)
    _say_reading(analysis)
    api.report(Evaluation(analysis), path, with_rows=with_rows, title=title, columns=columns, language=language)
    if as_json:
        _show_json({"output": str(path), "bytes": path.stat().st_size})
    else:
        say(f"Wrote {path}.")
    return 0


def push(files: list[str], as_json: bool, markdown: bool, **options: Any) -> int:
    from evalcore.workspace.projects.client import send

    if as_json and markdown:
        refuse(["markdown"], ["markdown"], "the JSON holds the summary")
    pushed = send(files, options)
    for line in (*pushed["notices"], pushed["sentence"]):
        say(line)
    if as_json:
        _show_json(dict(pushed))
    elif markdown:
        print(printable(pushed["markdown"]))
    else:
        print(printable("\n".join(filter(None, [pushed["url"], pushed["link"]]))))
    return _status(pushed["failures"])


def history(project: str, as_json: bool, metric: str | None, where: list[str] | None) -> int:
    from evalcore import projects

    _show(projects.history(project, metric=metric, where=where), as_json)
    return 0


def app(
    files: list[str], port: int | None, host: str | None, no_browser: bool, language: str | None, **options: Any
) -> int:
    from evalcore.cli.launch import launch

    if not files:
        refuse(given_options(options), list(options), "there is no file to read")
    return launch(
        files, options, host or "127.0.0.1", 8501 if port is None else port, language, open_browser=not no_browser
    )
