MODEL (name bronze.lineitem, kind FULL, depends_on (bronze.orders), audits (is_key(columns := (order_key, linenumber)), refers_to(parent := bronze.orders, column := order_key), covers_orders));

select
  l_orderkey::bigint as order_key,
  l_partkey::bigint as partkey,
  l_suppkey::bigint as suppkey,
  l_linenumber::int as linenumber,
  l_quantity::decimal(15, 2) as quantity,
  l_extendedprice::decimal(15, 2) as extendedprice,
  l_discount::decimal(15, 2) as discount,
  l_tax::decimal(15, 2) as tax,
  l_returnflag::text as returnflag,
  l_linestatus::text as linestatus,
  l_shipdate::date as shipdate,
  l_commitdate::date as commitdate,
  l_receiptdate::date as receiptdate,
  l_shipinstruct::text as shipinstruct,
  l_shipmode::text as shipmode,
  l_comment::text as comment
from read_parquet(@tpch_dir || '/lineitem.parquet')
