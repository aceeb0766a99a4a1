#!/bin/sh
# Runs every scenario, and leaves the reports and the masked logs in rendered/nightly/, fit to be published.
#
#   scripts/nightly.sh [arguments for `bootcheck run`]
#
# BOOTCHECK_DRIVER, BOOTCHECK_KIND and the like choose the guests. The exit code is the run's.
set -u

cli=$(cd "$(dirname "$0")/.." && pwd)/dist/bootcheck.js
out=rendered/nightly

# shellcheck disable=SC2317
finish() {
  status=$?
  [ ! -d "$out" ] || find "$out" \( -type f -name user-data -o -type l -name latest \) -exec rm -f {} +
  node "$cli" clean >&2 || [ "$status" != 0 ] || status=3
  exit "$status"
}
trap finish EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

rm -rf "$out"
node "$cli" run --retries 1 --keep never --out "$out/logs" \
  --reporter "junit=$out/junit.xml" --reporter "json=$out/results.json" --reporter "html=$out/report.html" "$@"
