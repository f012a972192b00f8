/*
description: Real GDP. One row per state and year.
columns:
  state: {doc: The state's name.}
*/
SELECT state, year, gdp_thousands_usd, price_year
FROM life_expectancy_bronze.county_gdp
WHERE area_type = 'state'
