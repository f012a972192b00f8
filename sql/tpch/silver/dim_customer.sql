/*
description: One row per customer, with their nation and region.
checks:
  key: [customer_key]
*/
SELECT
  c.*,
  n.nation_name,
  n.nation_comment,
  n.region_key,
  r.region_name,
  r.region_comment
FROM tpch_bronze.customer AS c
LEFT JOIN tpch_bronze.nation AS n ON c.nation_key = n.nation_key
LEFT JOIN tpch_bronze.region AS r ON n.region_key = r.region_key
