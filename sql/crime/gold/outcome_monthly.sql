/*
description: Crimes by month, type and latest outcome, which is null where none is published.
materialize: monthly
columns:
  crimes: {type: INT64, doc: "Reports, anti-social behaviour included."}
checks:
  failing_rows:
    adds_up_to_bronze: |
      SELECT month, gold.crimes AS in_gold, bronze.crimes AS in_bronze
      FROM (SELECT month, SUM(crimes) AS crimes FROM crime_gold.outcome_monthly GROUP BY month) AS gold
      FULL JOIN (SELECT month, COUNT(*) AS crimes FROM crime_bronze.street GROUP BY month) AS bronze
        USING (month)
      WHERE gold.crimes IS DISTINCT FROM bronze.crimes
*/
SELECT month, crime_type, last_outcome_category, COUNT(*) AS crimes
FROM crime_silver.crimes
GROUP BY month, crime_type, last_outcome_category
