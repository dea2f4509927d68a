"""The pictures' measures, which a search may have to do without."""

from evalcore.errors import ServerError
from evalcore.tables.table import MEASURES, Table
from evalcore.util.wording import plural


def with_measured_pictures(table: Table, columns: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
    """The columns that can be searched now, and what to say of pictures that were not measured."""
    measures = [name for name in columns if name in MEASURES and name in table.derived]
    if not measures:
        return columns, ""
    try:
        unmeasured = table[measures[0]].cells.null_count
    except ServerError as error:
        others = tuple(name for name in columns if name not in measures)
        return others, f"The pictures could not be measured, so the search did not use them. {error}"
    if not unmeasured:
        return columns, ""
    return columns, (
        f"The pictures of {plural(unmeasured, 'row')} could not be measured, since they are missing, damaged or too "
        "large. The search does not know their brightness, sharpness or size."
    )
