from data_platform.tables import Checks, Field, Source

orders = Source(
    "tpch_bronze.orders",
    "One row per order, as delivered.",
    columns=[
        Field("order_key", "INT64", "Identifies the order.", headers=("o_orderkey",)),
        Field("customer_key", "INT64", "Who ordered.", headers=("o_custkey",)),
        Field("order_status", "STRING", "Open, Fulfilled or Partly.", headers=("o_orderstatus",)),
        Field("total_price", "NUMERIC(15, 2)", "The order's value.", headers=("o_totalprice",)),
        Field("order_date", "DATE", "When it was placed.", headers=("o_orderdate",)),
        Field("order_priority", "STRING", "1-URGENT to 5-LOW.", headers=("o_orderpriority",)),
        Field("clerk", "STRING", "Who took the order.", headers=("o_clerk",)),
        Field("ship_priority", "INT64", "Shipping priority.", headers=("o_shippriority",)),
        Field("order_comment", "STRING", "Notes on the order.", headers=("o_comment",)),
    ],
    checks=Checks(
        key=["order_key"],
        not_null=["customer_key", "total_price"],
        relationship={
            "customer_key": "tpch_bronze.customer.customer_key",
            "order_key": "tpch_bronze.lineitem.order_key",
        },
        max_change={"COUNT(*)": "5%", "SUM(total_price)": "5%"},
    ),
    delivery="tpch",
    freshness="2 days",
)
