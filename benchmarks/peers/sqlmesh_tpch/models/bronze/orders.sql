MODEL (name bronze.orders, kind FULL, depends_on (bronze.customer), audits (is_key(columns := (order_key)), not_null(columns := (customer_key, totalprice)), refers_to(parent := bronze.customer, column := customer_key)));

select
  o_orderkey::bigint as order_key,
  o_custkey::bigint as customer_key,
  o_orderstatus::text as orderstatus,
  o_totalprice::decimal(15, 2) as totalprice,
  o_orderdate::date as orderdate,
  o_orderpriority::text as orderpriority,
  o_clerk::text as clerk,
  o_shippriority::int as shippriority,
  o_comment::text as comment
from read_parquet(@tpch_dir || '/orders.parquet')
