"""What differs between two views that a project could have, in plain words."""

from evalcore.metrics.catalogue import CATALOGUE
from evalcore.util.messages import message
from evalcore.view.view import SETTINGS, View

_METRIC_LABELS = {metric.key: metric.label for metric in CATALOGUE}


def view_changes(old: View, new: View) -> list[str]:
    """A sentence for each setting, such as “Threshold: from 0.5 to 0.3.”"""
    return [
        message(
            "{setting}: from {old} to {new}.", setting=setting.label, old=_in_words(old, name), new=_in_words(new, name)
        )
        for name, setting in SETTINGS.items()
        if setting.is_kept_by_project and getattr(old, name) != getattr(new, name)
    ]


def _in_words(view: View, name: str) -> str:
    setting, value = SETTINGS[name], getattr(view, name)
    if name not in view.chosen():
        return setting.unset
    if name == "verdict_metric":
        return _METRIC_LABELS.get(value, value)
    return setting.kind.in_words(value)
