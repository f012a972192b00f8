MODEL (name bronze.nation, kind FULL, depends_on (bronze.region), audits (is_key(columns := (nationkey)), refers_to(parent := bronze.region, column := regionkey)));

select
  n_nationkey::bigint as nationkey,
  n_name::text as name,
  n_regionkey::bigint as regionkey,
  n_comment::text as comment
from read_parquet(@tpch_dir || '/nation.parquet')
