"""Colours and kinds of chart that pages share."""

import math
from collections.abc import Sequence
from typing import Any

from data_platform.reports.page import Chart

BLUE, ORANGE, GREEN, PURPLE, GREY, RED = (
    "#2563a8",
    "#cc6f14",
    "#2a9077",
    "#8a5fb0",
    "#8793a1",
    "#c0392b",
)
BLUES = [[0, "#eef4fb"], [0.3, "#a9c9e8"], [0.65, "#4585c4"], [1, "#10325c"]]


def ranking(
    labels: Sequence[str],
    values: Sequence[Any],
    form: str,
    axis: str,
    colours: str | Sequence[str] = BLUE,
    row_height: int = 28,
) -> Chart:
    """Bars from the top down, placed by position, since two of them may share a label."""
    places = list(range(len(labels)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": places,
        "customdata": labels,
        "marker": {"color": colours},
        "texttemplate": f"%{{x:{form}}}",
        "textposition": "auto",
        "insidetextfont": {"color": "white"},
        "textangle": 0,
        "constraintext": "none",
        "cliponaxis": False,
        "hovertemplate": f"%{{customdata}}<br>%{{x:{form}}}<extra></extra>",
    }
    short = [label if len(label) <= 28 else f"{label[:27]}…" for label in labels]
    return Chart(
        [bars],
        {
            "height": 60 + row_height * len(labels),
            "xaxis": {"title": {"text": axis}, "showgrid": True, "nticks": 5},
            "yaxis": {
                "tickvals": places,
                "ticktext": short,
                "range": [len(labels) - 0.5, -0.5],
                "showgrid": False,
            },
        },
    )


def bin_width(extent: float, bins: int) -> float:
    """The smallest round width with which this many bins cover the extent."""
    if extent <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(extent / bins))
    return next(step * power for step in (1, 2, 2.5, 5, 10, 20) if step * power * bins >= extent)
