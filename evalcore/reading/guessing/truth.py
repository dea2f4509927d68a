"""The columns that could hold the right answers, and what their names say for them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from evalcore.reading.guessing.relations import are_one_thing
from evalcore.reading.guessing.unnamed import is_sideline, names_a_model
from evalcore.reading.labels.class_columns import ClassNames
from evalcore.reading.labels.codebook import without_missing
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical
from evalcore.tables.profile import profile
from evalcore.tables.table import folded
from evalcore.tables.vocabulary import (
    CORRECT_WORDS,
    ERROR_WORDS,
    OUTCOME_WORDS,
    OUTPUT_ROLES,
    ROLE_OF_WORD,
    SPREAD_WORDS,
    WEAK_TRUTH_WORDS,
    meaning,
)

# What a name is worth, in the points of readings.py.
FAMILY = 7.0  # kras_true and p53_true, beside kras_pred and p53_pred
PLAIN_TRUTH = 5.0  # actual, or actual_sales beside predicted_sales
WEAK_TRUTH = 3.75  # target or expected, which may also be a plan
NAMED_BY_OUTPUT = 3.5  # sales beside sales_pred
PLAIN_LABEL = 3.0  # label
VAGUE_TRUTH = 2.5  # actual_amount
WEAK_SUBJECT = 2.25  # target_sales beside sales_pred
VAGUE_LABEL = 1.0  # ticket_class
SHARED_WORD = 2.0  # is_fraud beside fraud_score, or a usual outcome such as churn
_SIDE_WORD = 3.0  # taken off for train, previous or scaled

_TEMPLATES = (  # the text before a name, the name, and the text after it
    re.compile(r"([^\W_]+(?:[\W_](?:true|test|label))?[\W_]+)(.+?)(\]?)"),
    re.compile(r"()(.+?)([\W_]+[^\W_]+)"),
)
_MOST_VERDICTS = 3  # such as right, wrong and partly right
_MOST_OUTPUTS = 50  # bounds the work on a wide table


@dataclass(frozen=True)
class Candidate:
    """One column, or a flag for each label. `points` are what its name is worth."""

    columns: tuple[Column, ...]
    points: float


def truth_candidates(columns: Sequence[Column], outputs: Sequence[Column], missing: Sequence[str]) -> list[Candidate]:
    """The likeliest names first. `outputs` are the columns that the user, or another file, gives as a model's."""
    named_outputs = [*outputs, *(column for column in columns if profile(column).role in OUTPUT_ROLES)]
    families = list(_families(columns, named_outputs, missing))
    named = [c for c in columns if profile(c).role == "truth" or (profile(c).role == "label" and not profile(c).rest)]
    single = [
        Candidate((column,), _name_points(column, named_outputs[:_MOST_OUTPUTS], named[:_MOST_OUTPUTS]))
        for column in columns
    ]
    kept = [one for one in single if one.points >= NAMED_BY_OUTPUT or not _has_another_role(one.columns[0])]
    return sorted([*families, *kept], key=lambda candidate: -candidate.points)


def _has_another_role(column: Column) -> bool:
    own = profile(column)
    is_output = own.role in OUTPUT_ROLES or (not own.role and names_a_model(column))
    is_spread = not own.role and not SPREAD_WORDS.isdisjoint(own.words)
    return is_output or is_spread or own.is_bookkeeping or is_result(column)


def is_result(column: Column) -> bool:
    """Whether it is named as an error, or as saying which rows were right."""
    return not profile(column).role and not (ERROR_WORDS | CORRECT_WORDS).isdisjoint(profile(column).words)


def subject_of(column: Column) -> frozenset[str]:
    """What a header is about: its words without those that say whether it is true or predicted."""
    sides = ("truth", "prediction", "score", "filler")
    return frozenset(word for word in profile(column).words if ROLE_OF_WORD.get(word) not in sides)


def _name_points(column: Column, outputs: Sequence[Column], named: Sequence[Column]) -> float:
    """`named` are the columns that are named as a truth, or plainly as a label."""
    own, words = profile(column), set(profile(column).words)
    outputs, named = ([other for other in others if other is not column] for others in (outputs, named))
    if _is_the_correct_answer(column):
        return WEAK_TRUTH
    if own.role in ("id", *OUTPUT_ROLES):  # Total_Output beside Predicted_Total_Output
        is_named = any(_adds_prediction(words, set(profile(output).words)) for output in outputs if own.role != "id")
        return NAMED_BY_OUTPUT if is_named or _may_be_wanted_output(column, outputs, named) else 0
    if own.role == "label" and named:  # beside a `label`, bert_label and bert_score are one model's
        outputs = [output for output in outputs if profile(output).role == "prediction"]
    is_weak = own.role == "truth" and {word for word in words if ROLE_OF_WORD.get(word) == "truth"} <= WEAK_TRUTH_WORDS
    if own.role == "truth" and not own.rest and "score" not in own.roles:
        points = WEAK_TRUTH if is_weak else PLAIN_TRUTH
    elif own.role == "truth" and not is_weak:
        is_paired = any(subject_of(column) and subject_of(column) <= subject_of(output) for output in outputs)
        points = PLAIN_TRUTH if is_paired else VAGUE_TRUTH
    elif own.role == "label" and not own.rest:
        points = PLAIN_LABEL
    elif is_weak:  # sales_target and expected_goals are as often a plan or another forecast
        named_points = WEAK_TRUTH if own.holds_flags else WEAK_SUBJECT
        points = named_points if any(_names(output, column) for output in outputs) else VAGUE_LABEL
    elif any(_names(output, column) for output in outputs):
        points = NAMED_BY_OUTPUT
    else:
        is_shared = any(not set(own.rest).isdisjoint(w for w in profile(one).rest if len(w) > 2) for one in outputs)
        points = VAGUE_LABEL * bool(own.role) + SHARED_WORD * (is_shared or not OUTCOME_WORDS.isdisjoint(words))
        points = min(points, SHARED_WORD)
    is_outcome = not outputs and _may_be_outcome(column, named)
    is_aside = is_sideline(column) and not (outputs and all(map(is_sideline, outputs)))
    return max(points - _SIDE_WORD * (is_aside or is_outcome), 0)


def _is_the_correct_answer(column: Column) -> bool:
    """A `correct` column of words says what was right, and not whether."""
    own = profile(column)
    is_named = own.words[:1] == ["correct"] and own.role in (None, "id")
    return is_named and not column.looks_numeric and len(own.labels) > _MOST_VERDICTS


def _may_be_outcome(column: Column, named: Sequence[Column]) -> bool:
    """Where nothing is named as an output, one of two names for a truth must be it.

    An `expected` number is a forecast, while beside an `expected` class, `actual` is what came out, as in a unit test.
    """
    words, others = set(profile(column).words), {word for other in named for word in profile(other).words}
    if "expected" in words | others and not {"actual", "observed"}.isdisjoint(words | others):
        return ("expected" in words) == (column.sample.kind == "number" and len(profile(column).labels) > 2)
    return bool(named) and not words.isdisjoint({"answer", "response"})


def _may_be_wanted_output(column: Column, outputs: Sequence[Column], named: Sequence[Column]) -> bool:
    """In data for tuning a language model, `output` is the wanted answer, beside a `response` or `prediction`."""
    are_responses = [profile(other).words == ["response"] for other in named]
    is_answered = any(are_responses) or any(profile(other).role == "prediction" for other in outputs)
    return profile(column).words == ["output"] and all(are_responses) and is_answered


def _adds_prediction(words: set[str], output_words: set[str]) -> bool:
    words, output_words = ({word.removesuffix("s") for word in some} for some in (words, output_words))
    added = output_words - words
    is_weak = not any(word.startswith(("pred", "prob")) for word in words)
    return is_weak and words < output_words and all(word.startswith("pred") for word in added)


def _names(output: Column, column: Column) -> bool:
    """The x of `Prediction (x)`, `x_pred`, `prob_x` or SAS's `P_x1`. A credit_score names no credit."""
    subject, own = subject_of(output), subject_of(column)
    numbered = {re.sub(r"(?<=\D)\d$", "", word) for word in subject}
    if not own or own not in (subject, numbered):
        return False
    if profile(output).role == "prediction":
        return True
    is_lookup = not profile(output).holds_flags and are_one_thing(output, column)  # naive Bayes's P(sex|True)
    return not is_lookup and (profile(output).words[0] == "p" or profile(column).holds_flags)


def _families(columns: Sequence[Column], outputs: Sequence[Column], missing: Sequence[str]) -> Iterator[Candidate]:
    """Flags whose headers fit one template, such as X_true. X is then only a name, even if it is p53 or category."""

    def are_flags(members: Collection[Column]) -> bool:
        return len(members) > 1 and all(profile(without_missing(column, missing)).holds_flags for column in members)

    by_template: dict[tuple[str, str], dict[str, Column]] = defaultdict(dict)
    for column in columns:
        for match in filter(None, (template.fullmatch(column.header) for template in _TEMPLATES)):
            if meaning(f"{match[1]} {match[3]}").role in ("truth", "label"):
                by_template[match[1], match[3]][canonical(match[2])] = column
    for members in by_template.values():
        if are_flags(members.values()):
            own = set(members.values())
            answered = _answered(members, [column for column in (*outputs, *columns) if column not in own])
            yield Candidate(answered, FAMILY) if len(answered) > 1 else Candidate(tuple(members.values()), VAGUE_TRUTH)
    unnamed = [column for column in columns if not any(word.startswith("pred") for word in profile(column).words)]
    bare = _answered({canonical(column.header): column for column in unnamed}, outputs)  # X beside X_pred
    if are_flags(bare):
        yield Candidate(bare, FAMILY)


def _answered(members: dict[str, Column], columns: Sequence[Column]) -> tuple[Column, ...]:
    """The members that have an output, under the template that covers most of them."""
    groups = ClassNames(members).groups(columns).items()
    fullest = next((group for pattern, group in groups if pattern.meaning.role in OUTPUT_ROLES), {})
    return tuple(column for name, column in members.items() if name in fullest)


def beside_submission(
    columns: Sequence[Column], submission: Sequence[Column], missing: Sequence[str]
) -> list[Candidate]:
    """For a file that holds only the answers. They often have the same header in both files, and differ."""
    outputs = [column for column in submission if profile(column).role in OUTPUT_ROLES]
    submitted = {folded(c.header): c for c in outputs or submission if not profile(c).is_bookkeeping}
    columns = [column for column in columns if not profile(column).is_bookkeeping]
    shared = [column for column in columns if folded(column.header) in submitted]
    differing = [c for c in shared if not c.sample.texts.equals(submitted[folded(c.header)].sample.texts)]
    candidates = truth_candidates(columns, outputs, missing)
    if len(columns) == 1:
        return [Candidate(tuple(columns), PLAIN_TRUTH)]
    candidates += [Candidate((column,), PLAIN_TRUTH) for column in differing]
    labels = shared if len(shared) > 1 else columns
    if len(labels) > 1 and all(profile(column).holds_flags for column in labels):
        is_plain = sum(profile(column).role == "truth" and not profile(column).rest for column in labels) == 1
        is_doubtful = len(differing) == 1 < len(shared)  # the others may be inputs that both files hold
        candidates.append(Candidate(tuple(labels), 0 if is_plain else PLAIN_TRUTH if is_doubtful else FAMILY))
    best = {candidate.columns: candidate for candidate in sorted(candidates, key=lambda one: one.points)}
    return sorted(best.values(), key=lambda candidate: -candidate.points)
