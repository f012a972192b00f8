/*
description: Life expectancy beside region and GDP. One row per state and period.
columns:
  period: {doc: "2010-2015, or a single year."}
  gdp_thousands_usd: {doc: "Real GDP in that year, in thousands of chained dollars. Null if unknown."}
checks:
  key: [state, period]
  failing_rows:
    # A misspelt state would otherwise shift its region's mean.
    every_state_joins: |
      WITH periods AS (SELECT DISTINCT period FROM life_expectancy_gold.merged_life_expectancy)
      SELECT r.state, p.period, 'life expectancy' AS missing_from
      FROM life_expectancy_bronze.census_regions AS r
      CROSS JOIN periods AS p
      LEFT JOIN life_expectancy_gold.merged_life_expectancy AS m
        ON m.state = r.state AND m.period = p.period
      WHERE m.state IS NULL
      UNION ALL
      SELECT r.state, CAST(NULL AS STRING) AS period, 'GDP' AS missing_from
      FROM life_expectancy_bronze.census_regions AS r
      LEFT JOIN life_expectancy_silver.state_gdp AS g ON g.state = r.state
      WHERE g.state IS NULL
warnings:
  # Such as Puerto Rico, which is in no census region. Its row is kept.
  not_null: [region]
*/
WITH life AS (
  SELECT * FROM life_expectancy_silver.cleaned_life_expectancy_2010_2015
  UNION ALL
  SELECT * FROM life_expectancy_silver.cleaned_life_expectancy_yearly
)

SELECT
  l.state,
  l.period,
  r.region,
  r.division,
  l.life_expectancy,
  l.standard_error,
  l.band_low,
  l.band_high,
  g.gdp_thousands_usd
FROM life AS l
LEFT JOIN life_expectancy_bronze.census_regions AS r ON r.state = l.state
LEFT JOIN life_expectancy_silver.state_gdp AS g
  ON g.state = l.state AND CAST(g.year AS STRING) = l.period
