#!/bin/sh
# An extension runs again whenever its settings change, so each line here is safe to repeat.
set -eu
release=/opt/app/releases/$1
mkdir -p "$release"
echo "$1" > "$release/VERSION"
ln -sfn "$release" /opt/app/current
