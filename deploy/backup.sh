#!/bin/sh
# Usage: backup.sh ARCHIVE [FOLDER...]
# Saves the DuckDB warehouse of DATA_PLATFORM_HOME, and any other folders of it, while runs go on.
set -eu
archive=$1
shift
home=${DATA_PLATFORM_HOME:-data}
trap 'rm -f "$archive.part"' EXIT

# The heads go first: all that they name is written before them, and never changed.
tar -C "$home" -cf "$archive.part" store/heads
# Status 1 says that a folder changed while it was read, which a publish does.
tar -C "$home" -rf "$archive.part" --anchored \
    --exclude store/heads --exclude store/scratch --exclude store/catalogs store "$@" || [ $? -eq 1 ]
mv "$archive.part" "$archive"
