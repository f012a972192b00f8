/*
description: One row per order.
materialize: view
*/
SELECT * FROM tpch_bronze.orders
