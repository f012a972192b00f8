# Builds every domain from synthetic samples, offline.
set -eu
. scripts/enter_demo.sh
variables=$(data-platform init)
eval "$variables"
data-platform sample --from "$DATA_PLATFORM_FIRST_MONTH"

echo "Materializing. Dagster's log is in $PWD/materialize.log."
last_month=$(python -c "from data_platform.months import *; print(last_ended_month())")
dagster asset materialize -m data_platform.definitions --select '*' \
    --partition-range "$DATA_PLATFORM_FIRST_MONTH...$last_month" >materialize.log 2>&1 ||
    { grep -v ' - DEBUG - ' materialize.log; exit 1; }

printf '\nThe top of the outreach list (synthetic data):\n\n'
data-platform query "
    SELECT customer_name, min_order_value, max_order_value,
           round(avg_order_value, 2) AS avg_order_value,
           round(avg_num_items_per_order, 1) AS avg_num_items_per_order
    FROM tpch_gold.customer_outreach_metrics ORDER BY avg_order_value DESC LIMIT 10"
printf '\nTo see it in Dagster, run `make ui` and open http://127.0.0.1:3000.\n'
