from data_platform.tables import Checks, Field, Source

MONEY = "NUMERIC(15, 2)"

lineitem = Source(
    "tpch_bronze.lineitem",
    "One row per item of an order, as delivered.",
    columns=[
        Field("order_key", "INT64", "The order that holds the item.", headers=("l_orderkey",)),
        Field("part_key", "INT64", "The part that was ordered.", headers=("l_partkey",)),
        Field("supplier_key", "INT64", "Who supplies it.", headers=("l_suppkey",)),
        Field("line_number", "INT64", "Its place in the order.", headers=("l_linenumber",)),
        Field("quantity", "NUMERIC(15, 2)", "Units ordered.", headers=("l_quantity",)),
        Field("extended_price", MONEY, "Units times list price.", headers=("l_extendedprice",)),
        Field("discount", "NUMERIC(15, 2)", "Discount, as a share.", headers=("l_discount",)),
        Field("tax", "NUMERIC(15, 2)", "Tax, as a share.", headers=("l_tax",)),
        Field("return_flag", "STRING", "Returned, Accepted or Neither.", headers=("l_returnflag",)),
        Field("line_status", "STRING", "Open or Fulfilled.", headers=("l_linestatus",)),
        Field("ship_date", "DATE", "When it was shipped.", headers=("l_shipdate",)),
        Field("commit_date", "DATE", "When it was promised.", headers=("l_commitdate",)),
        Field("receipt_date", "DATE", "When it arrived.", headers=("l_receiptdate",)),
        Field("ship_instructions", "STRING", "How to hand it over.", headers=("l_shipinstruct",)),
        Field("ship_mode", "STRING", "How it travels.", headers=("l_shipmode",)),
        Field("line_comment", "STRING", "Notes on the item.", headers=("l_comment",)),
    ],
    checks=Checks(
        key=["order_key", "line_number"],
        relationship={"order_key": "tpch_bronze.orders.order_key"},
        max_change={"COUNT(*)": "5%", "SUM(extended_price)": "5%"},
    ),
    delivery="tpch",
    freshness="2 days",
)
