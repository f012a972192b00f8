/*
description: Crimes by month, borough and type, with the rate per 1,000 residents.
materialize: monthly
freshness: 45 days
columns:
  borough: {type: STRING, doc: "The borough, or a district outside London. Null when unlocated."}
  crimes: {type: INT64, doc: "Reports by every loaded force, anti-social behaviour included."}
  population: {type: INT64, doc: The sum of the borough's rows in the 2021 census.}
  crimes_per_1000_residents:
    type: FLOAT64
    doc: Null without the census, or unless the borough's own force is loaded for the month.
checks:
  unique: [month, borough, crime_type]
  failing_rows:
    adds_up_to_bronze: |
      SELECT month, gold.crimes AS in_gold, bronze.crimes AS in_bronze
      FROM (SELECT month, SUM(crimes) AS crimes FROM crime_gold.borough_monthly GROUP BY month) AS gold
      FULL JOIN (SELECT month, COUNT(*) AS crimes FROM crime_bronze.street GROUP BY month) AS bronze
        USING (month)
      WHERE gold.crimes IS DISTINCT FROM bronze.crimes
*/
WITH counted AS (
  SELECT
    report.month,
    COALESCE(lsoa.borough, REGEXP_REPLACE(report.lsoa_name, r' \w+ *$', '')) AS borough,
    report.crime_type,
    COUNT(*) AS crimes
  FROM crime_silver.crimes AS report
  LEFT JOIN crime_silver.dim_lsoa AS lsoa ON lsoa.lsoa_code = report.lsoa_code
  GROUP BY 1, 2, 3
),

boroughs AS (
  SELECT borough, MAX(local_force) AS local_force, SUM(population) AS population
  FROM crime_silver.dim_lsoa
  GROUP BY borough
),

loaded AS (
  SELECT DISTINCT month, force FROM crime_silver.crimes
)

SELECT
  counted.month,
  counted.borough,
  counted.crime_type,
  counted.crimes,
  boroughs.population,
  -- Other forces record a few crimes in a borough, and those alone would give a false rate.
  IF(loaded.force IS NULL, NULL, SAFE_DIVIDE(1000 * counted.crimes, boroughs.population))
    AS crimes_per_1000_residents
FROM counted
LEFT JOIN boroughs ON boroughs.borough = counted.borough
LEFT JOIN loaded ON loaded.month = counted.month AND loaded.force = boroughs.local_force
