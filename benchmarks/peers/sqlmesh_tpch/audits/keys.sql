AUDIT (name is_key);
select @EACH(@columns, c -> c) from @this_model group by all
having count(*) > 1 or @REDUCE(@EACH(@columns, c -> c is null), (l, r) -> l or r);

AUDIT (name refers_to);
select * from @this_model anti join @parent using (@column);

AUDIT (name covers_orders);
select * from bronze.orders anti join @this_model using (order_key);
