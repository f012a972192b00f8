MODEL (name bronze.customer, kind FULL, depends_on (bronze.nation), audits (is_key(columns := (customer_key)), refers_to(parent := bronze.nation, column := nationkey)));

select
  c_custkey::bigint as customer_key,
  c_name::text as name,
  c_address::text as address,
  c_nationkey::bigint as nationkey,
  c_phone::text as phone,
  c_acctbal::decimal(15, 2) as acctbal,
  c_mktsegment::text as mktsegment,
  c_comment::text as comment
from read_parquet(@tpch_dir || '/customer.parquet')
