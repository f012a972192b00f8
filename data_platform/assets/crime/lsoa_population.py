from data_platform.assets.crime.geography import table_with
from data_platform.tables import Bounds, Checks, Field, Layout, Source

RESIDENTS = Field(
    "population", "INT64", "Usual residents in the 2021 census.", headers=("All usual residents",)
)
FIELDS = [
    Field("lsoa_code", "STRING", "A 2021 LSOA."),
    Field("district_code", "STRING", "Its local authority.", headers=("local authority code",)),
    Field("district_name", "STRING", "That authority's name.", headers=("local authority name",)),
    RESIDENTS,
]

lsoa_population = Source(
    "crime_bronze.lsoa_population",
    "The residents of each LSOA, from the census workbook's sheet 2021.",
    columns=FIELDS,
    find=table_with(RESIDENTS),
    layout=Layout(FIELDS, table="2021"),
    optional=True,
    checks=Checks(
        key=["lsoa_code"],
        not_null=["district_name", "population"],
        range={"population": Bounds(min=0)},
        max_change={"SUM(population)": "5%"},
    ),
)
