MODEL (name bronze.region, kind FULL, audits (is_key(columns := (regionkey))));

select
  r_regionkey::bigint as regionkey,
  r_name::text as name,
  r_comment::text as comment
from read_parquet(@tpch_dir || '/region.parquet')
