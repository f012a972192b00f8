"""Where trips begin, and how well tips are predicted."""

from data_platform.reports.charts import BLUES, GREY, ORANGE, bin_width, ranking
from data_platform.reports.page import (
    Card,
    Chart,
    Content,
    Credit,
    Headline,
    Page,
    Reader,
    Row,
    month_name,
    number,
    span,
)

PICKUPS = "taxi_gold.top_pickup_locations"
PREDICTIONS = "taxi_gold.tip_predictions"
# Fewer trips than this give a mean that is mostly noise.
FEWEST_FOR_A_MEAN = 5


def content(reader: Reader) -> Content:
    zones = reader.rows(f"SELECT * FROM {PICKUPS} ORDER BY number_of_trips DESC, borough, zone")
    (version,) = reader.tables[PICKUPS].versions.values()
    months = sorted({month for read in version.inputs.values() for month in read if month})
    trips = sum(zone["number_of_trips"] for zone in zones)
    headlines = [Headline("Trips", number(trips), f"from {len(zones):,} zones")]
    cards = []
    if zones:
        share = f"{zones[0]['number_of_trips'] / trips:.1%}"
        headlines.append(Headline("Share of the busiest zone", share, _zone(zones[0])))
        cards.append(_pickups(zones))
    if PREDICTIONS in reader.tables and (tips := _errors(reader))["trips"]:
        headlines += [
            Headline("Average tip", number(tips["mean"], ",.2f", "$"), "on the test trips"),
            Headline("Average prediction error", number(tips["error"], ",.2f", "$"), "either way"),
        ]
        cards.append(_predictions(reader, tips))
    return Content(span([month_name(month) for month in months]), headlines, cards)


def _zone(row: Row) -> str:
    return str(row["zone"] or "Unknown zone")


def _pickups(zones: list[Row]) -> Card:
    choices = {"All boroughs": zones}
    for zone in sorted(zones, key=lambda zone: zone["borough"] or ""):
        choices.setdefault(zone["borough"] or "Unknown", []).append(zone)
    charts = {}
    for label, rows in choices.items():
        top = sorted(rows, key=lambda row: -row["number_of_trips"])[:15]
        trips = [row["number_of_trips"] for row in top]
        charts[label] = ranking([_zone(row) for row in top], trips, ",", "Trips")
    return Card("pickups", "Top pickup zones", "Trips by the zone in which they began.", charts)


def _errors(reader: Reader) -> Row:
    return reader.rows(f"""
        SELECT COUNT(*) AS trips, AVG(tips) AS mean, STDDEV_POP(tips) AS deviation,
          AVG(ABS(predicted_tips - tips)) AS error,
          MIN(month) AS first_month, MAX(month) AS last_month
        FROM {PREDICTIONS}""")[0]


def _predictions(reader: Reader, tips: Row) -> Card:
    reach = tips["mean"] + 4 * tips["deviation"]
    width = bin_width(reach, 30)
    bins = int(reach / width) + 1
    cells = reader.rows(
        f"""
        SELECT CAST(FLOOR(predicted_tips / @width) AS INT64) AS predicted,
          CAST(LEAST(FLOOR(tips / @width), @bins) AS INT64) AS actual,
          COUNT(*) AS trips, SUM(tips) AS tipped
        FROM {PREDICTIONS}
        WHERE predicted_tips >= 0 AND FLOOR(predicted_tips / @width) < @bins
        GROUP BY predicted, actual""",
        width=width,
        bins=bins,
    )
    counts = {(cell["actual"], cell["predicted"]): cell["trips"] for cell in cells}
    grid = [[counts.get((y, x)) for x in range(bins)] for y in range(bins)]
    off_chart = tips["trips"] - sum(count or 0 for row in grid for count in row)
    centres = [(index + 0.5) * width for index in range(bins)]
    columns = [[cell for cell in cells if cell["predicted"] == x] for x in range(bins)]
    totals = [(sum(c["tipped"] for c in one), sum(c["trips"] for c in one)) for one in columns]
    edge = [0, bins * width]
    density = {
        "type": "heatmap",
        "x": centres,
        "y": centres,
        "z": grid,
        "zmin": 0,
        "colorscale": [[0, "#d5e4f4"], *BLUES[1:]],
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": "%{z:,} trips<br>predicted about %{x:$.2f}<br>"
        "tipped about %{y:$.2f}<extra></extra>",
    }
    perfect = {
        "name": "Perfect prediction",
        "x": edge,
        "y": edge,
        "mode": "lines",
        "line": {"color": GREY, "dash": "dot"},
        "hoverinfo": "skip",
    }
    means = {
        "name": "Average actual tip",
        "x": centres,
        "y": [tipped / trips if trips >= FEWEST_FOR_A_MEAN else None for tipped, trips in totals],
        "mode": "lines+markers",
        "line": {"color": ORANGE},
        "hovertemplate": "Average actual tip %{y:$.2f}<extra></extra>",
    }
    axis = {"range": edge, "tickprefix": "$"}
    layout = {
        "height": 480,
        "showlegend": True,
        "xaxis": axis | {"title": {"text": "Predicted tip"}},
        "yaxis": axis | {"title": {"text": "Actual tip"}},
    }
    when = span([f"{tips[end]:%B %Y}" for end in ("first_month", "last_month")])
    return Card(
        "tips",
        "Predicted against actual tips",
        f"{tips['trips']:,} tipped trips of {when} that the model never saw. Darker squares hold "
        f"more trips. Beyond the axes: {off_chart:,}.",
        {"": Chart([density, perfect, means], layout)},
    )


page = Page(
    title="New York taxis",
    summary="Where ride-hail trips begin, and how well tips can be predicted.",
    reads=[PICKUPS],
    may_read=[PREDICTIONS],
    credits=[
        Credit(
            "High-volume for-hire trip records and zones, NYC Taxi and Limousine Commission",
            "the City of New York's terms of use for open data",
        )
    ],
    content=content,
)
