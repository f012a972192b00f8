from data_platform.tables import Checks, Field, Source

region = Source(
    "tpch_bronze.region",
    "One row per region, as delivered.",
    columns=[
        Field("region_key", "INT64", "Identifies the region.", headers=("r_regionkey",)),
        Field("region_name", "STRING", "The region's name.", headers=("r_name",)),
        Field("region_comment", "STRING", "Notes on the region.", headers=("r_comment",)),
    ],
    checks=Checks(key=["region_key"]),
    delivery="tpch",
)
