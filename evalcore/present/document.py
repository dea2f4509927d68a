"""An HTML page built from text, tables and figures. All text is escaped here."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from typing import Any

from evalcore.present.cards import Card
from evalcore.present.figures.style import CONFIG, Figure
from evalcore.present.slider import asset
from evalcore.present.tables import Rows
from evalcore.wording import shortened

_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"


class Document:
    def __init__(self, title: str) -> None:
        self._title = shortened(title, 200)
        self._parts = [f"<h1>{escape(self._title)}</h1>"]
        self._data: dict[str, Any] = {"figures": [], "sliders": [], "config": CONFIG}

    def text(self, text: str, style: str = "", tag: str = "p") -> None:
        self._parts.append(f'<{tag} class="{style}">{escape(shortened(text, 5_000))}</{tag}>')

    def heading(self, text: str, level: int = 2) -> None:
        self.text(text, tag=f"h{level}")

    @contextmanager
    def box(self, style: str = "", tag: str = "div") -> Iterator[None]:
        self._parts.append(f'<{tag} class="{style}">')
        yield
        self._parts.append(f"</{tag}>")

    def cards(self, cards: Iterable[Card]) -> None:
        with self.box("tiles"):
            for card in cards:
                with self.box("tile"):
                    self.heading(card.label, 3)
                    self.text(card.value, tag="b")
                    for line in filter(None, (card.interval, card.plain, card.baseline)):
                        self.text(line, "soft")

    def table(self, rows: Rows) -> None:
        lines = (
            "<tr>" + "".join(f"<{tag}>{escape(shortened(cell, 200))}</{tag}>" for cell in row) + "</tr>"
            for row, tag in zip(rows, ["th"] + ["td"] * len(rows), strict=False)
        )
        self._parts.append(f'<div class="scroll" tabindex="0"><table>{"".join(lines)}</table></div>')

    def figure(self, figure: Figure, description: str) -> None:
        place = len(self._data["figures"])
        self._data["figures"].append(figure)
        self._parts.append(
            f'<div class="chart" role="img" aria-label="{escape(description)}" data-figure="{place}"></div>'
        )

    def figures(self, titled: dict[str, Figure]) -> None:
        with self.box("charts"):
            for title, figure in titled.items():
                with self.box():
                    self.heading(title, 3)
                    self.figure(figure, title)

    def slider(self, data: dict[str, Any]) -> None:
        self._parts.append(f'<div data-slider="{len(self._data["sliders"])}"></div>')
        self._data["sliders"].append(data)

    @property
    def size(self) -> int:
        """The bytes of content so far."""
        return len("".join(self._parts).encode()) + len(self._json().encode())

    def _json(self) -> str:
        return json.dumps(self._data, allow_nan=False, ensure_ascii=False, separators=(",", ":")).replace(
            "<", "\\u003c"
        )

    def html(self) -> str:
        plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
        return (
            '<!doctype html><html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
            f"<title>{escape(self._title)}</title><style>{asset('report.css')}{asset('slider.css')}</style></head>"
            f"<body><main>{''.join(self._parts)}</main>"
            f'<script id="report-data" type="application/json">{self._json()}</script>'
            f"<script>{plotly}</script><script>{asset('slider.js')}{asset('report.js')}</script></body></html>"
        )
