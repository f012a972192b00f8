#!/bin/sh
# Installs the BigQuery and Cloud Storage emulators into .venv-emulators, unless they are there.
# They need Python 3.13 and an older DuckDB, so they cannot share the project's environment.
set -eu
cd "$(dirname "$0")/.."

target=$PWD/.venv-emulators
duckdb=1.5.5
packages="local-bigquery==0.3.2 gcp-storage-emulator duckdb==$duckdb"
for extension in ducklake httpfs icu spatial; do
    packages="$packages duckdb-extension-$extension==$duckdb"
done
[ "$(cat "$target/installed" 2>/dev/null)" = "$packages" ] && exit

python=python3.13
if ! "$python" --version >/dev/null 2>&1; then
    if ! command -v micromamba >/dev/null; then
        echo "The emulators need python3.13, or micromamba to install it. Put one on PATH." >&2
        exit 1
    fi
    python=$PWD/.venv-python313/bin/python
    [ -x "$python" ] || micromamba create -q -y -p "$PWD/.venv-python313" -c conda-forge python=3.13
fi
"$python" -m venv --clear "$target"
# shellcheck disable=SC2086
"$target/bin/pip" install --quiet --disable-pip-version-check $packages

# DuckDB looks for extensions under HOME, and would try to download any that it did not find.
platform=$("$target/bin/python" -c "import duckdb; print(duckdb.sql('PRAGMA platform').fetchone()[0])")
extensions=$target/home/.duckdb/extensions/v$duckdb/$platform
mkdir -p "$extensions"
find "$target/lib" -name '*.duckdb_extension' -exec ln -f {} "$extensions" \;
echo "$packages" >"$target/installed"
