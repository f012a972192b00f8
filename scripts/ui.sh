# Starts Dagster's UI and daemon on DATA_PLATFORM_HOME, or on the demo if that is not set.
set -eu
workspace="$PWD/workspace.yaml"
[ -n "${DATA_PLATFORM_HOME:-}" ] || . scripts/enter_demo.sh
variables=$(data-platform init)
eval "$variables"
echo "Showing $DATA_PLATFORM_HOME on http://127.0.0.1:$1"
exec dagster dev --workspace "$workspace" --host 127.0.0.1 --port "$1"
