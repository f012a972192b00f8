from data_platform.assets.life_expectancy._gdp_sheet import read_gdp
from data_platform.assets.life_expectancy._measures import STATE_COUNT
from data_platform.assets.life_expectancy._recognition import GDP
from data_platform.tables import Bounds, Checks, Column, Source

county_gdp = Source(
    "life_expectancy_bronze.county_gdp",
    "Real GDP. One row per year and county, state or nation, so filter on area_type to add up.",
    columns=[
        Column("area_type", "STRING", "nation, state or county."),
        Column("state", "STRING", "The state's name, or United States."),
        Column("county", "STRING", "The county's name, without its footnote mark."),
        Column("heading", "STRING", "What it is listed under, such as Independent cities."),
        Column("year", "INT64", "The calendar year."),
        Column("gdp_thousands_usd", "INT64", "Real GDP, in thousands of chained dollars."),
        Column("price_year", "INT64", "The year whose dollars those are."),
        Column("source_row", "INT64", "Its place among the file's rows of data, from 1."),
    ],
    find=GDP.find,
    read=read_gdp,
    checks=Checks(
        range={"gdp_thousands_usd": Bounds(min=1)},
        failing_rows={
            "every_state_is_listed_once": f"""
                SELECT state, year, listed, states_in_file
                FROM (
                  SELECT
                    state,
                    year,
                    COUNT(*) AS listed,
                    COUNT(*) OVER (PARTITION BY year) AS states_in_file
                  FROM life_expectancy_bronze.county_gdp
                  WHERE area_type = 'state'
                  GROUP BY state, year
                ) AS states
                WHERE listed > 1 OR states_in_file < {STATE_COUNT}
            """
        },
        max_change={"COUNT(DISTINCT source_row)": "5%", "AVG(gdp_thousands_usd)": "5%"},
    ),
)
