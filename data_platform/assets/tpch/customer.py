from data_platform.tables import Checks, Field, Source

customer = Source(
    "tpch_bronze.customer",
    "One row per customer, as delivered.",
    columns=[
        Field("customer_key", "INT64", "Identifies the customer.", headers=("c_custkey",)),
        Field("customer_name", "STRING", "The customer's name.", headers=("c_name",)),
        Field("address", "STRING", "Postal address.", headers=("c_address",)),
        Field("nation_key", "INT64", "Where the customer is.", headers=("c_nationkey",)),
        Field("phone", "STRING", "Phone number, with country code.", headers=("c_phone",)),
        Field("account_balance", "NUMERIC(15, 2)", "Account balance.", headers=("c_acctbal",)),
        Field("market_segment", "STRING", "Line of business.", headers=("c_mktsegment",)),
        Field("customer_comment", "STRING", "Notes on the customer.", headers=("c_comment",)),
    ],
    checks=Checks(
        key=["customer_key"],
        relationship={"nation_key": "tpch_bronze.nation.nation_key"},
        max_change={"COUNT(*)": "5%"},
    ),
    delivery="tpch",
)
