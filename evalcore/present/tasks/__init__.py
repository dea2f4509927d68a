"""Each task's sentences, figures and JSON. A subclass of `Presenter` in this package serves the task that it names."""

from functools import cache
from typing import Any

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.present.tasks.presenter import Presenter
from evalcore.util.cache import cached
from evalcore.util.discovery import subclasses_in


@cache
def _presenters() -> dict[type, type[Presenter[Any]]]:
    """Found on first use, since they import the sections that import this module."""
    return {kind.presents: kind for kind in subclasses_in(__name__, Presenter)}


@cached
def presenter_of(analysis: Analysis) -> Presenter:
    """That of the task, or else of its nearest parent."""
    task = next(task for task in type(analysis.whole).__mro__ if task in _presenters())
    return _presenters()[task](analysis)


def presenter_of_baseline(comparison: ModelComparison) -> Presenter:
    return presenter_of(comparison.analyses[comparison.baseline])
