/*
description: One row per report. None is dropped; flags mark those that need care.
materialize: monthly
cluster_by: [lsoa_code]
columns:
  is_anti_social: {type: BOOL, doc: "Anti-social behaviour, which has no id and no outcome."}
  is_unlocated: {type: BOOL, doc: "It has no LSOA, and so no borough."}
  is_repeated_id: {type: BOOL, doc: Another row of this force and month has the same id.}
warnings:
  failing_rows:
    # Up to 8% is usual in London's files.
    usual_share_of_repeated_ids: |
      SELECT month, force, COUNTIF(is_repeated_id) AS repeated, COUNT(*) AS crimes
      FROM crime_silver.crimes
      GROUP BY month, force
      HAVING COUNTIF(is_repeated_id) > 0.15 * COUNT(*)
*/
WITH repeated AS (
  SELECT month, force, crime_id
  FROM crime_bronze.street
  WHERE crime_id IS NOT NULL
  GROUP BY month, force, crime_id
  HAVING COUNT(*) > 1
)

SELECT
  street.month,
  street.force,
  street.source_row,
  street.crime_id,
  street.crime_type,
  street.last_outcome_category,
  street.lsoa_code,
  street.lsoa_name,
  street.location,
  street.longitude,
  street.latitude,
  street.crime_type = 'Anti-social behaviour' AS is_anti_social,
  street.lsoa_code IS NULL AS is_unlocated,
  repeated.crime_id IS NOT NULL AS is_repeated_id
FROM crime_bronze.street AS street
LEFT JOIN repeated
  ON repeated.month = street.month
  AND repeated.force = street.force
  AND repeated.crime_id = street.crime_id
