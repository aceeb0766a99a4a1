#!/bin/sh
# Runs bootcheck on real LXD VMs, inside a Debian 13 host that QEMU emulates. It needs root, and no KVM.
#
#   run.sh [SCRIPT [ARGUMENT]]     runs this Node.js script there, in place of the two cases
#
# BOOTCHECK_VM_CACHE is the folder for the disks and the results.
set -eu

HERE=$(cd "$(dirname "$0")" && pwd)
CACHE=$(realpath -m "${BOOTCHECK_VM_CACHE:-/var/cache/bootcheck-vm-host}")
# The kernel's self-tests and watchdogs take an emulated processor for a broken one.
KERNEL_OPTIONS='console=ttyS0 quiet mitigations=off cryptomgr.notests no_timer_check tsc=reliable nosoftlockup'
export HERE CACHE KERNEL_OPTIONS LC_ALL=C SYSTEMD_LOG_LEVEL=err

[ "$(id -u)" = 0 ] || exec sudo env PATH="$PATH:/usr/sbin:/sbin" BOOTCHECK_VM_CACHE="$CACHE" sh "$0" "$@"
missing=
command -v mmdebstrap >/dev/null || missing="$missing mmdebstrap"
command -v lxc >/dev/null || missing="$missing lxd-client"
if [ -n "$missing" ]; then
  apt-get update --quiet || echo "Going on with the package lists that this host has" >&2
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends $missing
fi

# All that a step starts ends with its PID namespace, however the step ends.
contained='setpriv --pdeathsig=KILL unshare --mount-proc --pid --kill-child'
mkdir -p "$CACHE"
$contained flock "$CACHE" sh "$HERE/build.sh"

# shellcheck disable=SC2086
[ $# = 0 ] || exec $contained --net sh "$HERE/serve.sh" node "$(realpath "$1")" "${2-}"

# Each case has a host of its own: two VMs in one have crashed its kernel.
$contained --net sh "$HERE/serve.sh" node "$HERE/passing.mjs" &
passing=$!
status=0
$contained --net sh "$HERE/serve.sh" node "$HERE/hidden-failure.mjs" || status=$?
wait "$passing" && exit "$status"
