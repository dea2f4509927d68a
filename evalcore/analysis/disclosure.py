"""How much of the data the person looking may see."""

from dataclasses import dataclass

from evalcore.view import View

SMALLEST_GROUP = 10


class WithheldError(Exception):
    """The request needs single rows, and they are not shared."""


@dataclass(frozen=True)
class Disclosure:
    """`columns` lists the other columns on offer, or is None for all.

    Without `rows`, nothing may describe fewer than SMALLEST_GROUP rows, except what `owner_view` itself gives.
    """

    rows: bool = True
    columns: tuple[str, ...] | None = None
    owner_view: View = View()  # noqa: RUF009

    def require_rows(self) -> None:
        if not self.rows:
            raise WithheldError("This link does not include single rows. Ask its owner for one that does.")


EVERYTHING = Disclosure()
