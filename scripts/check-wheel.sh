# Installs the project outside the checkout, from a wheel and from its git URL, and runs every domain.
set -eu
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
for name in $(env | sed -En 's/^(DATA_PLATFORM_[A-Z_]*|DAGSTER_HOME|PYTHONPATH)=.*/\1/p'); do unset "$name"; done
python -m venv environment
PATH="$work/environment/bin:$PATH"

run_every_domain() (
    mkdir "$1" && cd "$1"
    eval "$(data-platform init)"
    data-platform sample --from 2024-01 --to 2024-02
    dagster asset materialize -m data_platform.definitions --select '*' \
        --partition-range 2024-01...2024-02 >log 2>&1 || { grep -v ' - DEBUG - ' log; exit 1; }
    for table in tpch_gold.customer_outreach_metrics crime_gold.borough_monthly \
        life_expectancy_gold.region_summary taxi_gold.tip_predictions; do
        data-platform query --json "SELECT count(*) > 0 AS filled FROM $table" | grep -q true
    done
    test -s data/reports/index.html
    echo "Every domain ran, installed from $1."
)

pip wheel --quiet --no-deps "$checkout"
pip install --quiet --constraint "$checkout/constraints.txt" data_platform-*.whl
run_every_domain wheel

pip uninstall --quiet --yes data-platform
pip install --quiet --no-deps "git+file://$checkout"
run_every_domain git
