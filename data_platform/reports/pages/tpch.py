"""The spread of order values, and the top customers."""

import math

from data_platform.reports.charts import BLUE, bin_width, ranking
from data_platform.reports.page import (
    Card,
    Chart,
    Content,
    Credit,
    Headline,
    Listing,
    Page,
    Reader,
    Row,
    number,
    span,
)

ORDERS = "tpch_gold.wide_orders"
OUTREACH = "tpch_gold.customer_outreach_metrics"


def content(reader: Reader) -> Content:
    (orders,) = reader.rows(f"""
        SELECT COUNT(*) AS orders, SUM(total_price) AS total, AVG(total_price) AS mean,
          MIN(total_price) AS lowest, MAX(total_price) AS highest,
          STDDEV_POP(CAST(total_price AS FLOAT64)) AS deviation,
          MIN(order_date) AS first_day, MAX(order_date) AS last_day
        FROM {ORDERS}""")
    (listed,) = reader.rows(f"SELECT COUNT(*) AS customers FROM {OUTREACH}")
    days = [f"{day:%-d %B %Y}" for day in (orders["first_day"], orders["last_day"]) if day]
    return Content(
        covers=span(days),
        headlines=[
            Headline("Customers to contact", number(listed["customers"]), "all who have ordered"),
            Headline("Orders", number(orders["orders"])),
            Headline("Average order", number(orders["mean"])),
            Headline("Largest order", number(orders["highest"])),
        ],
        cards=[_spread(reader, orders), _spenders(reader), _top_of_list(reader)]
        if orders["mean"] is not None
        else [],
    )


def _spread(reader: Reader, orders: Row) -> Card:
    # The outer bins are open, so that one huge order does not squeeze the rest into one bar.
    mean, reach = float(orders["mean"]), 5 * orders["deviation"]
    low = max(float(orders["lowest"]), mean - reach)
    high = min(float(orders["highest"]), mean + reach)
    width = bin_width(high - low, 40)
    first, last = math.floor(low / width), math.floor(high / width)
    bins = reader.rows(
        f"""
        SELECT
          LEAST(GREATEST(FLOOR(CAST(total_price AS FLOAT64) / @width), @first), @last) AS bin,
          COUNT(*) AS orders, MIN(total_price) AS lowest, MAX(total_price) AS highest
        FROM {ORDERS} WHERE total_price IS NOT NULL GROUP BY bin ORDER BY bin""",
        width=width,
        first=first,
        last=last,
    )
    bars = {
        "type": "bar",
        "x": [(row["bin"] + 0.5) * width for row in bins],
        "y": [row["orders"] for row in bins],
        "width": width * 0.9,
        "customdata": [f"{row['lowest']:,.2f} to {row['highest']:,.2f}" for row in bins],
        "marker": {"color": BLUE},
        "hovertemplate": "%{y:,} orders<br>%{customdata}<extra></extra>",
    }
    axes = {"xaxis": {"title": {"text": "Order value"}}, "yaxis": {"title": {"text": "Orders"}}}
    return Card(
        "spread",
        "Spread of order values",
        f"Orders in bands of {width:,g}. The outer bands include all that lies beyond them.",
        {"": Chart([bars], axes)},
    )


def _spenders(reader: Reader) -> Card:
    top = reader.rows(f"""
        SELECT customer_key, customer_name, SUM(total_price) AS spent FROM {ORDERS}
        GROUP BY customer_key, customer_name ORDER BY spent DESC, customer_key LIMIT 10""")
    chart = ranking([_name(row) for row in top], [row["spent"] for row in top], ",.0f", "Spent")
    return Card("spenders", "Top customers by total spent", "Over all their orders.", {"": chart})


def _top_of_list(reader: Reader) -> Card:
    top = reader.rows(
        f"SELECT * FROM {OUTREACH} ORDER BY avg_order_value DESC, customer_key LIMIT 15"
    )
    values = ("avg_order_value", "min_order_value", "max_order_value")
    rows = [
        [
            _name(row),
            *(number(row[column], ",.2f") for column in values),
            number(row["avg_num_items_per_order"], ".1f"),
        ]
        for row in top
    ]
    return Card(
        "customers",
        "Top customers by average order",
        f"The whole outreach list is {OUTREACH}.",
        listing=Listing(["Customer", "Average order", "Smallest", "Largest", "Items"], rows),
        wide=True,
    )


def _name(customer: Row) -> str:
    return str(customer["customer_name"] or f"Customer {customer['customer_key']}")


page = Page(
    title="Customer outreach",
    summary="What customers order, and whom to contact first.",
    reads=[ORDERS, OUTREACH],
    credits=[Credit("Customers, orders and line items in the TPC-H schema", "no public licence")],
    content=content,
)
