/*
description: The outreach list. One row per customer who has ordered.
freshness: 12 hours
columns:
  customer_key: {doc: Who to contact.}
  min_order_value: {type: "NUMERIC(15, 2)", doc: Smallest order total.}
  max_order_value: {type: "NUMERIC(15, 2)", doc: Largest order total.}
  avg_order_value: {type: NUMERIC, doc: Mean order total.}
  avg_num_items_per_order: {type: FLOAT64, doc: Mean number of line items in an order.}
checks:
  unique: [customer_key]
  not_null: [customer_key]
  max_change:
    SUM(avg_order_value): 5%
    SUM(avg_num_items_per_order): 5%
*/
WITH items AS (
  SELECT order_key, COUNT(*) AS num_items
  FROM tpch_gold.wide_lineitem
  GROUP BY order_key
)

SELECT
  o.customer_key,
  o.customer_name,
  MIN(o.total_price) AS min_order_value,
  MAX(o.total_price) AS max_order_value,
  AVG(o.total_price) AS avg_order_value,
  AVG(i.num_items) AS avg_num_items_per_order
FROM tpch_gold.wide_orders AS o
LEFT JOIN items AS i ON o.order_key = i.order_key
GROUP BY o.customer_key, o.customer_name
