"""Plotly figures. static/charts.js draws them in the page's own colours."""

from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

from evaluation.statistics.intervals import Estimate

_ROW_PIXELS = 34
_TEMPLATE = go.layout.Template(
    layout={
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 16, "t": 8, "b": 44},
        "showlegend": False,
        "dragmode": False,
        "xaxis": {"automargin": True, "fixedrange": True, "zeroline": False},
        "yaxis": {"automargin": True, "fixedrange": True, "showgrid": False, "ticklabelstandoff": 8},
    }
)


def interval_chart(scores: Sequence[tuple[str, Estimate]], axis_title: str) -> dict[str, Any]:
    """A dot and its interval for each label, from the top down."""
    # Plotly reads labels as HTML.
    labels = [escape(label, quote=False) for label, _ in scores]
    values = [estimate.value for _, estimate in scores]
    lows = [estimate.value if estimate.low is None else estimate.low for _, estimate in scores]
    highs = [estimate.value if estimate.high is None else estimate.high for _, estimate in scores]
    dots = go.Scatter(
        x=values,
        y=labels,
        mode="markers",
        marker={"size": 9},
        error_x={
            "array": [high - value for high, value in zip(highs, values, strict=True)],
            "arrayminus": [value - low for low, value in zip(lows, values, strict=True)],
            "thickness": 1.5,
            "width": 4,
        },
        customdata=list(zip(lows, highs, strict=True)),
        hovertemplate="%{y}<br>%{x:.3f} (%{customdata[0]:.3f} to %{customdata[1]:.3f})<extra></extra>",
        cliponaxis=False,
    )
    layout = {
        "template": _TEMPLATE,
        "height": 70 + _ROW_PIXELS * len(scores),
        "xaxis": {"title": {"text": escape(axis_title, quote=False)}, "rangemode": "tozero"},
        "yaxis": {"type": "category", "range": [len(scores) - 0.5, -0.5]},
    }
    return go.Figure(dots, layout).to_dict()
