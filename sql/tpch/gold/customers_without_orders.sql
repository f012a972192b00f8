/*
description: Customers who have never ordered, and so are not on the outreach list.
materialize: view
*/
SELECT c.*
FROM tpch_silver.dim_customer AS c
WHERE NOT EXISTS (
  SELECT 1 FROM tpch_silver.fct_orders AS o WHERE o.customer_key = c.customer_key
)
