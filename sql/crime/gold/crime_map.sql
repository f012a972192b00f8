/*
description: For BI tools, each crime with its point and areas. Polygons need landed boundaries.
materialize: view
columns:
  point: {type: GEOGRAPHY, doc: The anonymous map point near the crime.}
  lsoa_name: {type: STRING, doc: The name of its LSOA.}
  msoa: {type: STRING, doc: The name of its Middle layer Super Output Area.}
  borough: {type: STRING, doc: "The borough, or a district outside London. Null when unlocated."}
warnings:
  failing_rows:
    adds_up_to_bronze: |
      SELECT month, gold.crimes AS in_gold, bronze.crimes AS in_bronze
      FROM (SELECT month, COUNT(*) AS crimes FROM crime_gold.crime_map GROUP BY month) AS gold
      FULL JOIN (SELECT month, COUNT(*) AS crimes FROM crime_bronze.street GROUP BY month) AS bronze
        USING (month)
      WHERE gold.crimes IS DISTINCT FROM bronze.crimes
*/
SELECT
  report.* EXCEPT (lsoa_name),
  ST_GEOGPOINT(report.longitude, report.latitude) AS point,
  COALESCE(lsoa.lsoa_name, report.lsoa_name) AS lsoa_name,
  COALESCE(lsoa.msoa, REGEXP_REPLACE(report.lsoa_name, r'[A-Z] *$', '')) AS msoa,
  COALESCE(lsoa.borough, REGEXP_REPLACE(report.lsoa_name, r' \w+ *$', '')) AS borough,
  lsoa.polygon AS lsoa_polygon,
  area.polygon AS msoa_polygon
FROM crime_silver.crimes AS report
LEFT JOIN crime_silver.dim_lsoa AS lsoa ON lsoa.lsoa_code = report.lsoa_code
LEFT JOIN crime_silver.area_boundaries AS area
  ON area.level = 'msoa' AND area.name = lsoa.msoa AND area.vintage = lsoa.vintage
