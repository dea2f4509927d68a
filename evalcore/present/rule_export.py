"""A fitted rule as JSON, Python or SQL, each with where it came from and how to test it."""

import datetime
import json

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.targets import total_cost
from evalcore.errors import InputError
from evalcore.present.as_json import JsonObject, metrics_json
from evalcore.present.sections.rule import cautions, gains, odd_inputs, steps, under_fitted_rule
from evalcore.rules.code import as_python, as_sql
from evalcore.rules.examples import examples
from evalcore.rules.rule import FORMAT
from evalcore.rules.spelling import Replacements, replacements_for
from evalcore.util.arrays import significant
from evalcore.util.wording import quoted
from evalcore.version import __version__

ENDINGS = (".json", ".py", ".sql")


def rule_json(analysis: Analysis) -> JsonObject:
    fit, ruled = analysis.rule_fit, under_fitted_rule(analysis)
    outputs = fit.fitter.scores(fit.rule, fit.fitting_rows)[0]
    scale = [significant(value, 2) for value in np.quantile(outputs, [0.1, 0.3, 0.5, 0.7, 0.9])]
    return {
        "format": FORMAT,
        "source": {
            "files": [table.name for table in analysis.dataset.files],
            "model": fit.rule.model,
            "rows_fitted": fit.fitting_rows.size,
            "rows_scored": fit.rows.size,
            "evalcore": __version__,
        },
        "date": datetime.datetime.now(datetime.UTC).date().isoformat(),
        "steps": steps(fit.rule),
        "cautions": cautions(analysis),
        "odd_inputs": odd_inputs(fit.rule),
        "metrics": metrics_json(ruled, ruled.summary),
        "cost": None if ruled.prices is None else total_cost(ruled.summary, ruled.view).value,
        "gains": [
            {"step": gain.step, "measure": gain.measure, "before": gain.before, "after": gain.after}
            | dict(zip(("low", "high"), gain.change or (None, None), strict=True))
            for gain in gains(analysis)
        ],
        "examples": examples(fit.rule, scale),
        "rule": fit.rule.to_dict(),
    }


def check_ending(name: str) -> str:
    ending = next((ending for ending in ENDINGS if name.lower().endswith(ending)), None)
    if ending is None:
        raise InputError(f"Cannot tell the form of {quoted(name)}. End its name in .json, .py or .sql.")
    return ending


def rule_text(analysis: Analysis, name: str) -> str:
    """In the form that the name's ending says."""
    ending, document = check_ending(name), rule_json(analysis)
    if ending == ".json":
        return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    values = {key: document["metrics"][key]["value"] for key in under_fitted_rule(analysis).leading_metrics}
    expected = {
        key: significant(value, 4) for key, value in (values | {"cost": document["cost"]}).items() if value is not None
    }
    about = {key: document[key] for key in ("source", "date", "steps", "cautions", "odd_inputs")}
    about |= {"expected": expected, "examples": document["examples"]}
    return (as_python if ending == ".py" else as_sql)(analysis.rule_fit.rule, about, _spellings(analysis))


def _spellings(analysis: Analysis) -> dict[str, Replacements]:
    rule, dataset = analysis.rule_fit.rule, analysis.dataset
    outputs = [name for head in rule.heads for score in head.scores for name in score.columns]
    columns = [dataset.output_column(rule.model, name) for name in (*outputs, *rule.band)]
    columns += [dataset.table[name] for name in rule.inputs]
    return {column.name: replacements_for(column) for column in columns if column.kind == "number"}
