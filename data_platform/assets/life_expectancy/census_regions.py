from data_platform.assets.life_expectancy._measures import STATE_COUNT, trimmed
from data_platform.assets.life_expectancy._recognition import REGIONS
from data_platform.tables import Checks, Field, Source

census_regions = Source(
    "life_expectancy_bronze.census_regions",
    "One row per state, with its census region and division.",
    columns=[
        Field("state", "STRING", "The state's name."),
        Field("state_code", "STRING", "Its two-letter postal code.", optional=True),
        Field("region", "STRING", "Northeast, Midwest, South or West."),
        Field("division", "STRING", "One of the nine census divisions."),
    ],
    find=REGIONS.find,
    transform=lambda rows, arrival, file: trimmed(rows),
    checks=Checks(
        key=["state"],
        not_null=["region", "division"],
        accepted_values={
            "region": ["Northeast", "Midwest", "South", "West"],
            "division": [
                *("New England", "Middle Atlantic", "East North Central", "West North Central"),
                *("South Atlantic", "East South Central", "West South Central"),
                *("Mountain", "Pacific"),
            ],
        },
        min_rows=STATE_COUNT,
    ),
)
