# Starts Dagster's UI and daemon on DATA_PLATFORM_HOME, or on the demo if that is not set.
set -eu
workspace="$PWD/workspace.yaml"
if [ -z "${DATA_PLATFORM_HOME:-}" ]; then
    . scripts/enter_demo.sh
    # The demo was never run, or a month has ended since and its partition has no data.
    [ "$(cat last_month 2>/dev/null)" = "$last_month" ] || land_samples
fi
variables=$(data-platform init)
eval "$variables"
echo "Showing $DATA_PLATFORM_HOME on http://127.0.0.1:$1. Ctrl-C stops it."
exec dagster dev --workspace "$workspace" --host 127.0.0.1 --port "$1"
