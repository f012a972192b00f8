MODEL (name silver.dim_customer, kind FULL, audits (is_key(columns := (customer_key))));

select
  c.*,
  n.name as nation_name,
  n.regionkey,
  n.comment as nation_comment,
  r.name as region_name,
  r.comment as region_comment
from bronze.customer as c
left join bronze.nation as n on c.nationkey = n.nationkey
left join bronze.region as r on n.regionkey = r.regionkey
