#!/bin/sh
# Installs developer tools under .tools/ and links them in .tools/bin.
#
#   scripts/install-tools.sh [ruff] [mypy] [tofu] [actionlint]      (default: ruff mypy)
#
# "tofu" is OpenTofu with the cloudinit provider, for a filesystem_mirror at .tools/tofu/plugins.
# Each tool comes from the first place that has it: PATH, conda-forge, a Python venv, the distribution's packages.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$root/.tools/bin"
tools=$(cd "$root/.tools" && pwd -P)

has() { command -v "$1" >/dev/null 2>&1; }
works() { "$1" --version >/dev/null 2>&1; }
link() { works "$2" && ln -sf "$2" "$tools/bin/$1"; }

is_installed() {
  works "$tools/bin/$1" && { [ "$1" != tofu ] || [ -d "$tools/tofu/plugins" ]; }
}

from_path() {
  # A tofu on PATH comes without the provider.
  [ "$1" != tofu ] && found=$(command -v "$1") && link "$1" "$found"
}

from_conda_forge() {
  has micromamba || return 1
  packages=$1
  [ "$1" != tofu ] || packages="opentofu terraform-provider-cloudinit"
  echo "Installing $packages from conda-forge into .tools/$1" >&2
  rm -rf "${tools:?}/$1"
  # shellcheck disable=SC2086
  micromamba create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge $packages >&2 &&
    link "$1" "$tools/$1/bin/$1"
}

from_venv() {
  case $1 in ruff | mypy) ;; *) return 1 ;; esac
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || return 1
  echo "Installing $1 with pip into .tools/$1" >&2
  python3 -m venv --clear "$tools/$1" && "$tools/$1/bin/pip" install --quiet "$1" >&2 && link "$1" "$tools/$1/bin/$1"
}

from_apt() {
  [ "$1" != tofu ] && apt_install "$1" && link "$1" "/usr/bin/$1"
}

apt_install() {
  has apt-get && apt-cache show "$1" >/dev/null 2>&1 || return 1
  echo "Installing $1 with apt, which needs root" >&2
  set -- apt-get install --quiet --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "$1"
  if [ "$(id -u)" = 0 ]; then "$@" >&2; else sudo "$@" >&2; fi
}

[ $# -gt 0 ] || set -- ruff mypy
for tool in "$@"; do
  case $tool in
    ruff | mypy | tofu | actionlint) ;;
    *) echo "Unknown tool: $tool. Name any of: ruff mypy tofu actionlint" >&2 && exit 2 ;;
  esac
done

for tool in "$@"; do
  is_installed "$tool" || from_path "$tool" || from_conda_forge "$tool" || from_venv "$tool" || from_apt "$tool" || {
    echo "Could not install $tool. Install micromamba, then run this again." >&2
    exit 1
  }
done
