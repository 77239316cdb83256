#!/bin/sh
# Runs a program under the glsan built in this checkout; see ./preload.sh --help.
glsan=$(dirname "$(readlink -f "$0")")/build/bin/glsan
if [ ! -x "$glsan" ]; then
    echo "glsan: $glsan is missing: run make first" >&2
    exit 70
fi
exec "$glsan" "$@"
