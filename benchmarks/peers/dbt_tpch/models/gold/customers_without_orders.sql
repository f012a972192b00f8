{{ config(materialized="view", tags=["source_checks"]) }}
select * from {{ ref('dim_customer') }} anti join {{ ref('fct_orders') }} using (customer_key)
