from data_platform.assets.crime.geography import table_with
from data_platform.tables import Checks, Field, Source

OLD_CODE = Field("lsoa_2011_code", "STRING", "The area in 2011.", headers=("LSOA11CD",))
NEW_CODE = Field("lsoa_2021_code", "STRING", "An area it became in 2021.", headers=("LSOA21CD",))
# Each edition names its district columns after its own year.
EDITIONS = range(21, 36)

lsoa_lookup = Source(
    "crime_bronze.lsoa_lookup",
    "The ONS look-up from 2011 to 2021 LSOAs. Codes repeat, so join crimes to dim_lsoa instead.",
    columns=[
        OLD_CODE,
        Field("lsoa_2011_name", "STRING", "Its name in 2011.", headers=("LSOA11NM",)),
        NEW_CODE,
        Field("lsoa_2021_name", "STRING", "The 2021 area's name.", headers=("LSOA21NM",)),
        Field(
            "change",
            "STRING",
            "Unchanged, Split, Merged, or X for redrawn.",
            headers=("CHGIND",),
            optional=True,
        ),
        Field(
            "district_code",
            "STRING",
            "The 2021 area's local authority.",
            headers=tuple(f"LAD{year}CD" for year in EDITIONS),
        ),
        Field(
            "district_name",
            "STRING",
            "That authority's name.",
            headers=tuple(f"LAD{year}NM" for year in EDITIONS),
        ),
    ],
    find=table_with(OLD_CODE, NEW_CODE),
    optional=True,
    checks=Checks(
        not_null=["lsoa_2011_code", "lsoa_2021_code", "district_name"],
        max_change={"COUNT(*)": "5%"},
    ),
)
