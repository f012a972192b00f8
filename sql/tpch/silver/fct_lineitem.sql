/*
description: One row per item of an order.
materialize: view
*/
SELECT * FROM tpch_bronze.lineitem
