#!/bin/sh
# Usage: ci.sh ARCHIVE DOMAIN [--partition 2024-01 | other options of dagster asset materialize]
# Restores the warehouse, loads one domain from DATA_PLATFORM_LANDING, and saves it if all passed.
set -eu
archive=$1 domain=$2
shift 2
: "${DATA_PLATFORM_LANDING:?must name the folder or bucket that files land in}"
DATA_PLATFORM_HOME=$(mktemp -d)
export DATA_PLATFORM_HOME
trap "rm -rf '$DATA_PLATFORM_HOME'" EXIT

# Without the published tables there is no baseline, and any jump would pass.
if [ -f "$archive" ]; then
    tar -C "$DATA_PLATFORM_HOME" -xf "$archive"
elif [ "${FIRST_LOAD:-}" != yes ]; then
    echo "$archive is missing. Fetch it, or set FIRST_LOAD=yes to load without a baseline." >&2
    exit 1
fi
variables=$(data-platform init)
eval "$variables"
dagster asset materialize -m data_platform.definitions --select "group:$domain" "$@"
sh "$(dirname "$0")/backup.sh" "$archive"
