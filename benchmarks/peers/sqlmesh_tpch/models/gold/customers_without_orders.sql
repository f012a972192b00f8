MODEL (name gold.customers_without_orders, kind VIEW);

select c.* from silver.dim_customer as c anti join silver.fct_orders as o using (customer_key)
