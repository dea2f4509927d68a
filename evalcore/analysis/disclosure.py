"""How much of the data the person looking may see."""

from dataclasses import dataclass

from evalcore.errors import InputError, Notice
from evalcore.predictions import Predictions
from evalcore.view import View

SMALLEST_GROUP = 10


class WithheldError(InputError):
    """The answer would tell about single rows, and they are not shared."""


@dataclass(frozen=True)
class Disclosure:
    """`columns` lists the other columns on offer, or is None for the owner, who has them all.

    Without `rows`, nothing may describe fewer than SMALLEST_GROUP rows, except what `owner_view` itself gives.
    `levelled` holds each model's threshold where that view compares them on an equal footing.
    """

    rows: bool = True
    columns: tuple[str, ...] | None = None
    owner_view: View = View()  # noqa: RUF009
    levelled: tuple[tuple[str, float], ...] = ()

    def offers(self, column: str) -> bool:
        return self.columns is None or column in self.columns

    def require_rows(self) -> None:
        if not self.rows:
            raise WithheldError("This link does not include single rows. Ask its owner for one that does.")

    def check_size(self, rows: Predictions) -> None:
        if not self.rows and rows.size < SMALLEST_GROUP:
            raise WithheldError(
                f"This view has under {SMALLEST_GROUP} rows, so its numbers would give single rows away. "
                "Its owner can remove a filter, or include the rows (--with-rows)."
            )

    def notice(self, notice: Notice) -> Notice:
        """A notice's examples may come from any column."""
        return notice if self.columns is None else Notice(notice.text)


EVERYTHING = Disclosure()
