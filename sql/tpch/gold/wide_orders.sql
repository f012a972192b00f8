/*
description: One row per order, with everything known of its customer.
*/
SELECT
  o.*,
  c.* EXCEPT (customer_key)
FROM tpch_silver.fct_orders AS o
LEFT JOIN tpch_silver.dim_customer AS c ON o.customer_key = c.customer_key
