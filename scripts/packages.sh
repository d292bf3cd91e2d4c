# shellcheck shell=bash
# ./dev package: builds for each platform on x64 Debian, and gathers the packages in build/packages/.

PORTABLE=$PWD/build-portable

require_cross_compilers() {
  [[ -d .tools/cross && -d .tools/zig ]] && return
  announce "Installing compilers for glibc 2.28, Arm64 and musl"
  micromamba create --yes --quiet --prefix "$PWD/.tools/cross" --channel conda-forge \
    gxx_impl_linux-{64,aarch64}=14 sysroot_linux-{64,aarch64}=2.28 >&2
  # They would have everything that they link search their own folder for libraries.
  sed -i -E 's/ ?%\{!static:-rpath [^}]*\}//; s/-rpath [^ }]+//' .tools/cross/lib/gcc/*/*/specs
  micromamba create --yes --quiet --prefix "$PWD/.tools/zig" --channel conda-forge zig=0.15 >&2
}

# unpack_libraries ARCHITECTURE: Debian's development packages, apart from this machine's and from its C headers.
unpack_libraries() {
  local root=$PORTABLE/libraries-$1 state=$PORTABLE/apt-$1 package
  [[ -d $root ]] && return
  announce "Fetching the libraries for $1"
  mkdir -p "$state/lists/partial"
  touch "$state/status"
  local options=(-qq "-oAPT::Architecture=$1" "-oAPT::Architectures=$1" "-oDir::Cache=$state" "-oDir::State=$state"
    "-oDir::State::status=$state/status" "-oAPT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update
  (cd "$state" && apt-get "${options[@]}" download "${LIBRARY_PACKAGES[@]}" "llvm-$(llvm_version)-dev")
  for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$root.partial"; done
  mv "$root.partial" "$root"
  rm -r "$state"
}

llvm_version() {
  dpkg-query -W -f '${Depends}' llvm-dev | grep -oP 'llvm-\K[0-9]+(?=-dev)'
}

# configure_portable PLATFORM [CMAKE_OPTION...]
configure_portable() {
  local architecture=amd64
  [[ $1 == *arm64 ]] && architecture=arm64
  unpack_libraries $architecture
  configure "$PORTABLE/$1" -DGCDUMP_WERROR=OFF --toolchain "$PWD/cmake/Portable.cmake" -DGCDUMP_PLATFORM="$1" \
    -DGCDUMP_TOOLS="$PWD/.tools" -DGCDUMP_LIBRARY_ROOT="$PORTABLE/libraries-$architecture" "${@:2}"
}

# other_recorders PLATFORM: the folders of the other three, as a CMake list.
other_recorders() {
  local platform list=
  for platform in linux-{,musl-}{x64,arm64}; do
    [[ $platform == "$1" ]] || list+="$PORTABLE/recorders/$platform;"
  done
  echo "${list%;}"
}

package_for_all_platforms() {
  local platform
  require_cross_compilers
  for platform in linux-{,musl-}{x64,arm64}; do
    announce "Building the recorder for $platform"
    case $platform in
      *musl*) configure_portable "$platform" -DGCDUMP_RECORDER_ONLY=ON ;;
      *)
        configure_portable "$platform" -DGCDUMP_OTHER_RECORDERS="$(other_recorders "$platform")" \
          -DGCDUMP_HOST_PROGRAM="$PORTABLE/linux-x64/bin/gcdump"
        ;;
    esac
    compile "$PORTABLE/$platform" --target gcdump_gc
    install -D -t "$PORTABLE/recorders/$platform" "$PORTABLE/$platform/lib/gcdump/libgcdump_gc.so"
  done
  mkdir -p build/packages
  for platform in linux-{x64,arm64}; do
    announce "Packaging gcdump for $platform"
    compile "$PORTABLE/$platform" --target package
    cp "$PORTABLE/$platform"/packages/*.{deb,tar.gz,nupkg} build/packages/
  done
}

dev_package() {
  require_build_tools
  if command -v micromamba >/dev/null && command -v apt-get >/dev/null && [[ $(uname -m) == x86_64 ]]; then
    package_for_all_platforms
  else
    dev_build
    announce "Packaging"
    compile build --target package
    echo "dev: these packages are for this processor, and for this glibc or a later one." \
      "Those for all platforms are made on x64 Debian, with micromamba on PATH." >&2
  fi
}
