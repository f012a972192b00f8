from data_platform.tables import Checks, Field, Source, files_named

zones = Source(
    "taxi_bronze.zones",
    "One row per taxi zone. Several ids share a name, and N/A is a name like any other.",
    columns=[
        Field("location_id", "INT64", "Identifies the zone.", headers=("LocationID",)),
        Field("borough", "STRING", "The zone's borough.", headers=("Borough",)),
        Field("zone", "STRING", "The zone's name.", headers=("Zone",)),
        Field("service_zone", "STRING", "Which kinds of taxi may pick up there."),
    ],
    find=files_named("taxi_zone_lookup"),
    # The key is what keeps a join from multiplying trips.
    checks=Checks(key=["location_id"], max_change={"COUNT(*)": "5%"}),
)
