# A toolchain file for builds that run on any distribution. scripts/packages.sh sets up what it names.
#   GCDUMP_PLATFORM      linux-x64, linux-arm64, linux-musl-x64 or linux-musl-arm64
#   GCDUMP_TOOLS         has conda-forge's GCC for an old glibc in cross/, and its Zig, for musl, in zig/
#   GCDUMP_LIBRARY_ROOT  Debian's development packages for that processor, unpacked
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GCDUMP_PLATFORM GCDUMP_TOOLS GCDUMP_LIBRARY_ROOT)

set(CMAKE_SYSTEM_NAME Linux)
if(GCDUMP_PLATFORM MATCHES "arm64$")
  set(CMAKE_SYSTEM_PROCESSOR aarch64)
else()
  set(CMAKE_SYSTEM_PROCESSOR x86_64)
endif()
set(CMAKE_LIBRARY_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)

set(binutils ${GCDUMP_TOOLS}/cross/bin/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)
if(GCDUMP_PLATFORM MATCHES musl)
  set(CMAKE_C_COMPILER ${GCDUMP_TOOLS}/zig/bin/zig cc -target ${CMAKE_SYSTEM_PROCESSOR}-linux-musl)
  set(CMAKE_CXX_COMPILER ${GCDUMP_TOOLS}/zig/bin/zig c++ -target ${CMAKE_SYSTEM_PROCESSOR}-linux-musl)
  set(CMAKE_AR ${binutils}-ar)
  set(CMAKE_RANLIB ${binutils}-ranlib)
  set(CMAKE_CXX_FLAGS_INIT "-g0 -D_GNU_SOURCE")
else()
  set(CMAKE_C_COMPILER ${binutils}-gcc)
  set(CMAKE_CXX_COMPILER ${binutils}-g++)
  set(GCDUMP_GLIBC 2.28)
endif()
set(CMAKE_STRIP ${binutils}-strip)
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-s -Wl,-z,defs")

set(CMAKE_FIND_ROOT_PATH ${GCDUMP_LIBRARY_ROOT})
set(CMAKE_LIBRARY_PATH /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
