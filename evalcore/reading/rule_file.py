"""A decision rule, from the file that `evalcore rule` writes."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalcore.errors import InputError
from evalcore.reading.formats.source import Source
from evalcore.rules.rule import FORMAT, Rule
from evalcore.tables.table import Table
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted
from evalcore.view.kinds import RuleText


def read_rule(given: Any) -> Rule:
    """It is given as a path, as the JSON of its file, or as the API's result."""
    if isinstance(given, str | Path):
        given = Source.from_path(Path(given).expanduser())
    if isinstance(given, Source):
        try:
            given = json.loads(given.head(4 * RuleText.LONGEST))
        except (ValueError, RecursionError):
            given = None
    elif hasattr(given, "to_dict"):
        given = given.to_dict()
    if not isinstance(given, Mapping) or "rule" not in given:
        raise InputError(message("That is no rule. Give the .json file that evalcore rule writes."), rule=())
    if given.get("format") != FORMAT:
        raise InputError(message("The rule was written by a later version of evalcore. Upgrade this one."), rule=())
    return Rule.from_text(json.dumps(given["rule"], default=str))


def rule_document(given: Any) -> dict[str, Any]:
    """The part of its JSON that says what it does."""
    return {"format": FORMAT, "rule": read_rule(given).to_dict()}


def with_rule_read(options: dict[str, Any], tables: Sequence[Table], compares: bool) -> dict[str, Any]:
    """Unless the user names others, the columns that the rule was fitted on serve."""
    rule = read_rule(options["rule"])
    names = {name for table in tables for name in table.names}
    usual: dict[str, Any] = {"truth": rule.truth}
    columns = [score.columns for head in rule.heads for score in head.scores]
    is_plain = all(len(one) == 1 and one[0] in names for one in columns) and not rule.band and len(tables) == 1
    is_named = not options.keys().isdisjoint({"prediction", "score", "model"})
    if not is_named and (lacking := [name for one in columns for name in one if name not in names]):
        text = message(
            "The rule is for {columns}, which the file lacks. If that model has another name now, give it.",
            columns=listed(lacking),
        )
        raise InputError(text, model=())
    if rule.task == "binary" and str(options.get("positive", rule.classes[1])).casefold() != rule.classes[1].casefold():
        raise InputError(
            message("The rule flags {name}, so no other class can be the positive one.", name=quoted(rule.classes[1]))
        )
    if is_plain and not compares and not is_named:
        usual["prediction" if rule.task == "regression" else "score"] = [one[0] for one in columns]
    truths = [table[rule.truth[0]] for table in tables if rule.truth and rule.truth[0] in table.names]
    if rule.task == "binary" and any(rule.classes[1] in truth.levels.texts for truth in truths):
        usual |= {"task": rule.task, "positive": rule.classes[1]}
    return usual | options | {"rule": rule.to_text()}
