/*
description: One row per item of an order, for analysis.
materialize: view
*/
SELECT * FROM tpch_silver.fct_lineitem
