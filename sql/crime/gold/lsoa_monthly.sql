/*
description: Crimes by month, LSOA and type. Unlocated crimes have a null lsoa_code.
materialize: monthly
cluster_by: [lsoa_code]
columns:
  crimes: {type: INT64, doc: "Reports, anti-social behaviour included."}
checks:
  failing_rows:
    adds_up_to_bronze: |
      SELECT month, gold.crimes AS in_gold, bronze.crimes AS in_bronze
      FROM (SELECT month, SUM(crimes) AS crimes FROM crime_gold.lsoa_monthly GROUP BY month) AS gold
      FULL JOIN (SELECT month, COUNT(*) AS crimes FROM crime_bronze.street GROUP BY month) AS bronze
        USING (month)
      WHERE gold.crimes IS DISTINCT FROM bronze.crimes
*/
SELECT month, lsoa_code, crime_type, COUNT(*) AS crimes
FROM crime_silver.crimes
GROUP BY month, lsoa_code, crime_type
