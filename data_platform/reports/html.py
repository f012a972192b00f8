"""Turns content into one HTML file that needs nothing beside it."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from data_platform.reports.page import Card, Credit

WEB = Path(__file__).parent / "web"


@dataclass(frozen=True, kw_only=True)
class Frame:
    """What stands around a page's content."""

    name: str
    title: str
    summary: str
    # Titles by page name.
    menu: dict[str, str]
    branch: str
    credits: Iterable[Credit]
    published: str
    # Says what is synthetic, if anything is.
    synthetic: str


def render(frame: Frame, cards: Iterable[Card] = (), data: object = None, **values: Any) -> bytes:
    """Uses web/<name>.html and web/<name>.js where the page has them."""
    charts = {card.id: list(card.charts.values()) for card in cards}
    scripts = []
    if charts:
        own = WEB.glob(f"{frame.name}.js")
        scripts = [_plotly(), *(file.read_text("utf-8") for file in [WEB / "charts.js", *own])]
    # Decimals become numbers, and NaN becomes null.
    encoded = msgspec.json.Encoder(decimal_format="number").encode({"charts": charts, "page": data})
    template = _templates().select_template([f"{frame.name}.html", "page.html"])
    return template.render(
        frame=frame,
        embedded=msgspec.json.decode(encoded),
        scripts=[Markup(script) for script in scripts],
        script_hashes=[_hash(script) for script in scripts],
        **values,
    ).encode()


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


@cache
def _plotly() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")


def _hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
