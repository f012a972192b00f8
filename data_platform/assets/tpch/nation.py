from data_platform.tables import Checks, Field, Source

nation = Source(
    "tpch_bronze.nation",
    "One row per nation, as delivered.",
    columns=[
        Field("nation_key", "INT64", "Identifies the nation.", headers=("n_nationkey",)),
        Field("nation_name", "STRING", "The nation's name.", headers=("n_name",)),
        Field("region_key", "INT64", "The nation's region.", headers=("n_regionkey",)),
        Field("nation_comment", "STRING", "Notes on the nation.", headers=("n_comment",)),
    ],
    checks=Checks(key=["nation_key"], relationship={"region_key": "tpch_bronze.region.region_key"}),
    delivery="tpch",
)
