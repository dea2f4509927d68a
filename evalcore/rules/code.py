"""A rule as Python with no dependency, and as SQL. Names and labels only ever stand in quotes."""

import json
import pprint
import textwrap
from collections.abc import Mapping
from typing import Any

from evalcore.rules.expressions import OPERATORS, Expression, as_case, lifted, number_in
from evalcore.rules.program import program_of
from evalcore.rules.rule import Rule
from evalcore.rules.spelling import PLAIN, Replacements

LABEL_SEPARATOR = "|"
_SPACES = " \t\u00a0\u3000"
_PRECEDENCE = {"or": 1, "and": 2, "+": 4, "-": 4, "*": 5, "/": 5} | dict.fromkeys(("<", "<=", ">", ">=", "=="), 3)
_WHOLE = 9  # the precedence of what needs no brackets

_HELPERS = f"""

def _text(row, column):
    cell = row[column]
    return "" if cell is None or str(cell) in ("nan", "<NA>") else str(cell).strip()


def _number(row, column, *replacements):
    text = _text(row, column)
    for old, new in replacements:
        text = text.replace(old, new)
    return float(text) if text.strip({PLAIN!r}) == "" and text.strip("eE.+-") else math.nan
"""
_SELF_TEST = """

if __name__ == "__main__":
    for example in ABOUT["examples"]:
        assert decide(example["row"]) == example["decision"], example
    print("All the examples get their decisions.")
"""


class _Writer:
    """Writes the operators, which both languages share. `spellings` say how to make a column's numbers plain."""

    def __init__(self, spellings: Mapping[str, Replacements]) -> None:
        self.spellings = spellings

    def written(self, expression: Expression, least: int = 0) -> str:
        """In brackets if it binds less tightly than `least`. Both languages work from left to right."""
        kind, parts = expression.kind, expression.parts
        if kind in ("line", "highest"):
            return self.written(as_case(expression), least)
        if kind == "variable":
            return str(parts[0])
        if kind not in OPERATORS:
            return self.special(kind, parts)
        precedence = _PRECEDENCE[kind]
        left, right = self.written(parts[0], precedence), self.written(parts[1], precedence + 1)
        text = f"{left} {self.operator(kind)} {right}"
        return text if precedence >= least else f"({text})"

    def operator(self, kind: str) -> str:
        return kind

    def special(self, kind: str, parts: tuple[Any, ...]) -> str:
        raise NotImplementedError


class _Python(_Writer):
    def special(self, kind: str, parts: tuple[Any, ...]) -> str:
        match kind:
            case "constant":
                return repr(parts[0]).removesuffix(".0")
            case "number":
                return f"_number(row, {', '.join(map(repr, [parts[0], *self.spellings.get(parts[0], ())]))})"
            case "among":
                return f"_text(row, {parts[0]!r}) {'not in' if parts[2] else 'in'} {list(parts[1])!r}"
            case "case":
                lines = [f"{self.written(value)} if {self.written(condition)} else" for condition, value in parts[0]]
                return _block("(", [*lines, self.written(parts[1])], ")")
        function = {"ln": "log", "missing": "isnan"}.get(kind, kind)
        return f"math.{function}({self.written(parts[0])})"


class _Sql(_Writer):
    def operator(self, kind: str) -> str:
        return "=" if kind == "==" else kind.upper()

    def special(self, kind: str, parts: tuple[Any, ...]) -> str:
        match kind:
            case "constant":  # with an exponent, it is neither an integer nor a decimal
                return repr(parts[0]) if "e" in repr(parts[0]) else f"{parts[0]!r}e0".replace(".0e", "e")
            case "number":
                text = _sql_text(parts[0])
                for old, new in self.spellings.get(parts[0], ()):
                    text = f"REPLACE({text}, {_sql_string(old)}, {_sql_string(new)})"
                is_plain = f"TRIM({text}, '{PLAIN}') = '' AND TRIM({text}, 'eE.+-') <> ''"
                # Some databases round a number when they turn it into text, so only text is cast from text.
                number = text if self.spellings.get(parts[0]) else _sql_column(parts[0])
                return _block("CASE", [f"WHEN {is_plain}", f"THEN CAST({number} AS DOUBLE PRECISION)"], "END")
            case "among":
                texts = ", ".join(map(_sql_string, parts[1]))
                return f"{_sql_text(parts[0])} {'NOT IN' if parts[2] else 'IN'} ({texts})"
            case "case":
                lines = [f"WHEN {self.written(condition)} THEN {self.written(value)}" for condition, value in parts[0]]
                return _block("CASE", [*lines, f"ELSE {self.written(parts[1])}"], "END")
            case "missing":
                return f"{self.written(parts[0], _WHOLE)} IS NULL"
        return f"{kind.upper()}({self.written(parts[0])})"


# A line break inside a quoted name must not be indented, so the layout's own breaks are marked until the end.
_BREAK = "\0"


def _block(opening: str, lines: list[str], closing: str) -> str:
    if len(one_line := " ".join(lines)) < 70 and _BREAK not in one_line:
        return f"({one_line})" if opening == "(" else f"{opening} {one_line} {closing}"
    return f"{opening}{_indented(_BREAK + _BREAK.join(lines))}{_BREAK}{closing}"


def _indented(text: str) -> str:
    return text.replace(_BREAK, f"{_BREAK}    ")


def _sql_string(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def _sql_column(name: str) -> str:
    return 'predictions."' + name.replace("\0", "").replace('"', '""') + '"'


def _sql_text(column: str) -> str:
    return f"COALESCE(TRIM(CAST({_sql_column(column)} AS TEXT), '{_SPACES}'), '')"


def as_python(rule: Rule, about: Mapping[str, Any], spellings: Mapping[str, Replacements]) -> str:
    program, writer = program_of(rule), _Python(spellings)
    lines = [f"{name} = {writer.written(formula)}" for name, formula in program.scores.items()]
    lines += [f"if {' or '.join(f'math.isnan({name})' for name in program.scores)}:", "    return None"]
    lines += [f"{name} = {writer.written(formula)}" for layer in program.layers for name, formula in layer.items()]
    if program.flags_each_label:
        flags = f"zip(CLASSES, [{', '.join(program.decisions)}])"
        lines.append(f"return {LABEL_SEPARATOR!r}.join(label for label, flag in {flags} if flag)")
    else:
        lines.append(f"return CLASSES[{program.decisions[0]}]" if rule.classes else f"return {program.decisions[0]}")
    body = _indented(_BREAK + _BREAK.join(lines)).replace(_BREAK, "\n")
    constants = f"ABOUT = {pprint.pformat(dict(about), width=120, sort_dicts=False)}\n"
    constants += f"CLASSES = {list(rule.classes)!r}\n" if rule.classes else ""
    docstring = '"""The decision for a dictionary of one row\'s cells. None if the model\'s output is missing."""'
    band = ""
    if rule.band:
        lower, upper = (writer.written(number_in(name)) for name in rule.band)
        band = f"\n\ndef band(row):\n    return {lower} - {rule.widening!r}, {upper} + {rule.widening!r}\n"
    return (
        f'"""A decision rule from evalcore. Run this file to check it on its examples."""\n\nimport math\n\n{constants}'
        f"\n\ndef decide(row):\n    {docstring}{body}\n{band}{_HELPERS}{_SELF_TEST}"
    )


def as_sql(rule: Rule, about: Mapping[str, Any], spellings: Mapping[str, Replacements]) -> str:
    """Each layer is a query on the one before. LIMIT and OFFSET keep a database from merging them into a huge one."""
    program, writer = program_of(rule), _Sql(spellings)
    query = ""
    for number, layer in enumerate([program.scores, *program.layers]):
        columns = f",{_BREAK}".join(f"{writer.written(formula)} AS {name}" for name, formula in layer.items())
        start = "SELECT *," if query else "SELECT"
        query = f"{start}{_indented(_BREAK + columns)}{query}{_BREAK}LIMIT 1 OFFSET 0"
        query = f"{_BREAK}FROM ({_indented(_BREAK + query)}{_BREAK}) AS step_{number}"
    labels = list(map(_sql_string, rule.classes))
    if program.flags_each_label:
        marked = (
            f"CASE WHEN {flag} = 1 THEN '{LABEL_SEPARATOR}' || {label} ELSE '' END"
            for flag, label in zip(program.decisions, labels, strict=True)
        )
        decision = f"SUBSTR({' || '.join(marked)}, 2)"
    elif labels:
        choices = " ".join(f"WHEN {place} THEN {label}" for place, label in enumerate(labels))
        decision = f"CASE {program.decisions[0]} {choices} END"
    else:
        decision = program.decisions[0]
    is_scored = " AND ".join(f"{name} IS NOT NULL" for name in program.scores)
    inner = _indented(f"{_BREAK}SELECT CASE WHEN {is_scored} THEN {decision} END{query}").replace(_BREAK, "\n")
    ends = zip(rule.band, "-+", ("lower", "upper"), strict=False)
    widening = writer.written(lifted(rule.widening))
    band = "".join(
        f",\n{writer.written(number_in(name))} {sign} {widening} AS decision_{end}" for name, sign, end in ends
    ).replace(_BREAK, "\n")
    comment = textwrap.indent(json.dumps(about, indent=1), "-- ")  # in ASCII, so that no text can end a line
    return f"-- A decision rule from evalcore.\n{comment}\nSELECT *, ({inner}\n) AS decision{band}\nFROM predictions;\n"
