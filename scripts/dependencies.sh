# shellcheck shell=bash disable=SC2034
# What each of ./dev's commands needs on the machine, and how it is installed.

LIBRARY_PACKAGES=(
  libarchive-dev libbsd-dev libbz2-dev libcapstone-dev libcli11-dev libedit-dev libfmt-dev liblz4-dev liblzma-dev
  libmd-dev libncurses-dev libpugixml-dev libsqlite3-dev libtomlplusplus-dev libutfcpp-dev libxxhash-dev libzstd-dev
  nlohmann-json3-dev zlib1g-dev
)
BUILD_PACKAGES=(g++ cmake ninja-build llvm-dev "${LIBRARY_PACKAGES[@]}")
BROWSER_PACKAGES=(chromium chromium-driver python3-selenium)
# To make dumps of other platforms, and to pack them.
PLATFORM_PACKAGES=(musl-tools qemu-system-arm cpio wine wine64 zstd lz4 xz-utils)
TEST_PACKAGES=(
  catch2 gdb libjemalloc2 libmimalloc2.0 procps sqlite3 python3-pexpect python3-pytest python3-pytest-xdist "${BROWSER_PACKAGES[@]}"
  "${PLATFORM_PACKAGES[@]}"
)
LINT_PACKAGES=(git jq clang-format clang-tidy black flake8 mypy shellcheck shfmt)
FUZZ_PACKAGES=(clang libclang-rt-dev)
BENCH_PACKAGES=(procps time wrk "${BROWSER_PACKAGES[@]}")

# The system's Python, which sees the packages above even where another one comes first on PATH.
PYTHON=/usr/bin/python3

export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false

# Compilers and linters find different faults in each version, so the tree is kept clean for one set: Debian 12's.
is_reference_system() {
  grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "there is no sudo here. Run this as root, then try again: $*"
  fi
}

refresh_package_lists() {
  [[ ${package_lists_are_fresh-} ]] || as_root apt-get update -qq >&2
  package_lists_are_fresh=1
}

require_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: no apt-get here, so assuming that you have the equivalents of: $*" >&2
    return
  fi
  local installed package missing=()
  # Another package may provide the name, as Ubuntu's chromium-browser provides chromium.
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' | grep ^installed | tr ',\n' '  ')
  for package; do
    [[ $installed == *" $package "* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  announce "Installing ${missing[*]}"
  refresh_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "${missing[@]}" >&2
}

has_dotnet_sdk() {
  [[ $'\n'$(dotnet --list-sdks 2>/dev/null) == *$'\n'10.* ]]
}

# Uses an SDK that was installed under .tools/, if there is one.
use_local_dotnet() {
  local folder
  for folder in "$PWD/.tools/conda/lib/dotnet" "$PWD/.tools/dotnet"; do
    [[ -x $folder/dotnet ]] || continue
    # These builds do not bring in the system's ICU, and nothing here needs it.
    export DOTNET_ROOT=$folder PATH=$folder:$PATH DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
  done
}

system_offers_dotnet() {
  command -v apt-get >/dev/null && refresh_package_lists &&
    apt-get install --simulate dotnet-sdk-10.0 &>/dev/null
}

require_dotnet() {
  has_dotnet_sdk || use_local_dotnet
  has_dotnet_sdk && return
  announce "Installing the .NET 10 SDK"
  if system_offers_dotnet; then
    require_packages dotnet-sdk-10.0
  elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/.tools/conda" --channel conda-forge 'dotnet=10' >&2
  else
    require_packages ca-certificates curl
    curl --fail --silent --show-error --location https://dot.net/v1/dotnet-install.sh |
      bash -s -- --channel 10.0 --install-dir .tools/dotnet --no-path >&2
  fi
  use_local_dotnet
  has_dotnet_sdk || fail "the .NET 10 SDK did not install. Put its dotnet on PATH, then try again"
  [[ $(command -v dotnet) != "$PWD"/* ]] || echo "dev: to use this SDK yourself, add $DOTNET_ROOT to PATH" >&2
}

# require_build_tools [MORE_PACKAGES...]
require_build_tools() {
  # Node from another source is fine, and the system's npm would conflict with it.
  local node=(nodejs npm ca-certificates)
  command -v node >/dev/null && command -v npm >/dev/null && node=()
  require_packages "${BUILD_PACKAGES[@]}" "${node[@]}" "$@"
  require_dotnet
}
