# shellcheck shell=bash
# Sourced by each script. It changes to the project directory.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "apt-get was not found. Install your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

install_build_tools() {
  install_packages g++ make libclang-dev "gcc-$(gcc -dumpversion | cut -d. -f1)-plugin-dev"
}
