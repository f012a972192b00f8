# Builds every domain and the dashboard from synthetic samples, offline.
set -eu
# `make ui` shows the shell's own home, if it has one.
open_ui="make ui${DATA_PLATFORM_HOME:+ DATA_PLATFORM_HOME=}"
. scripts/enter_demo.sh
variables=$(data-platform init)
eval "$variables"
land_samples

months="$DATA_PLATFORM_FIRST_MONTH...$last_month"
printf '\nMaterializing every asset for %s. The log is %s\n' "$months" "$PWD/materialize.log"
if ! dagster asset materialize -m data_platform.definitions --select '*' \
    --partition-range "$months" >materialize.log 2>&1; then
    grep -v ' - DEBUG - ' materialize.log >&2
    printf '\nThe demo failed. To start afresh, delete %s\n' "$PWD" >&2
    exit 1
fi

printf '\nThe top of the outreach list (synthetic data):\n\n'
data-platform query "
    SELECT customer_name, min_order_value, max_order_value,
           round(avg_order_value, 2) AS avg_order_value,
           round(avg_num_items_per_order, 1) AS avg_num_items_per_order
    FROM tpch_gold.customer_outreach_metrics ORDER BY avg_order_value DESC LIMIT 10"

dashboard=$(data-platform report)
printf '\nThe dashboard: open %s in a browser.\n' "$dashboard"
printf 'Dagster: run `%s` and open http://127.0.0.1:3000\n' "$open_ui"
