#!/usr/bin/env bash
# Patches app.asar in a build, after it is packed and before the app is signed,
# and prints the header hash to pin. It needs dsh-retry-five and jq on PATH.
#
#   hash=$(repack.sh "out/DSH Desktop/resources/app.asar")
#
# With a second path it writes there, and leaves the first as it is. If it
# fails, it prints no hash, says why on standard error and exits with a status
# that is not 0.
set -euo pipefail

if (($# < 1 || $# > 2)); then
	echo "usage: repack.sh IN.asar [OUT.asar]" >&2
	exit 2
fi
if ! command -v jq >/dev/null; then
	echo "error: repack.sh needs jq on PATH" >&2
	exit 1
fi

# --output= and -- keep a path that starts with a dash from being read as a flag.
report=$(dsh-retry-five repack --json --output="${2-$1}" -- "$1")
jq --exit-status --raw-output '.headerHash // empty' <<<"$report"
