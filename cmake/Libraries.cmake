# Other people's libraries. All are linked in, so that what we build needs only the C library, and starts sooner.

# gcdump_library(NAME HEADER file [ARCHIVES name...] [NOTICES debian-package...]) makes the target library::NAME.
function(gcdump_library name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" HEADER "ARCHIVES;NOTICES")
  add_library(library::${name} INTERFACE IMPORTED GLOBAL)
  find_path(HEADERS_${name} ${its_HEADER} REQUIRED)
  target_include_directories(library::${name} INTERFACE ${HEADERS_${name}})
  foreach(archive IN LISTS its_ARCHIVES)
    find_library(ARCHIVE_${archive} lib${archive}.a REQUIRED)
    target_link_libraries(library::${name} INTERFACE ${ARCHIVE_${archive}})
  endforeach()
  foreach(package IN LISTS its_NOTICES)
    gcdump_install_notice(/usr/share/doc/${package}/copyright ${package})
  endforeach()
endfunction()

function(gcdump_install_notice file package)
  if(NOT EXISTS ${file})
    message(WARNING "There is no notice for ${package}: add it before you distribute this build")
  endif()
  install(FILES ${file} DESTINATION share/doc/gcdump/licenses/${package} OPTIONAL)
endfunction()

gcdump_library(json HEADER nlohmann/json.hpp NOTICES nlohmann-json3-dev)
gcdump_library(utf8 HEADER utf8cpp/utf8/checked.h NOTICES libutfcpp-dev)
gcdump_library(xxhash HEADER xxhash.h NOTICES libxxhash-dev)
gcdump_library(zlib HEADER zlib.h ARCHIVES z NOTICES zlib1g-dev)
gcdump_library(zstd HEADER zstd.h ARCHIVES zstd NOTICES libzstd-dev)
if(GCDUMP_RECORDER_ONLY)
  return()
endif()

gcdump_library(archive HEADER archive.h ARCHIVES archive lzma lz4 bz2 zstd z
  NOTICES libarchive-dev liblzma-dev liblz4-dev libbz2-dev)
gcdump_library(capstone HEADER capstone/capstone.h ARCHIVES capstone NOTICES libcapstone-dev)
gcdump_library(cli11 HEADER CLI/CLI.hpp NOTICES libcli11-dev)
gcdump_library(edit HEADER histedit.h ARCHIVES edit tinfo bsd md NOTICES libedit-dev libncurses-dev libbsd-dev libmd-dev)
gcdump_library(fmt HEADER fmt/core.h NOTICES libfmt-dev)
target_compile_definitions(library::fmt INTERFACE FMT_HEADER_ONLY)
gcdump_library(pugixml HEADER pugixml.hpp ARCHIVES pugixml NOTICES libpugixml-dev)
gcdump_library(sqlite HEADER sqlite3.h ARCHIVES sqlite3 NOTICES libsqlite3-dev)
target_link_libraries(library::sqlite INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)
gcdump_library(toml HEADER toml++/toml.h NOTICES libtomlplusplus-dev)
target_compile_definitions(library::toml INTERFACE TOML_HEADER_ONLY=0)

# LLVM's archives are named one by one, since its own CMake targets would add shared libraries. In a cross build,
# this machine's llvm-config tells where they are under the other root.
file(GLOB llvm_folders /usr/lib/llvm-*/bin)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_program(LLVM_CONFIG llvm-config PATHS ${llvm_folders} REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles object OUTPUT_VARIABLE llvm_archives
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
list(TRANSFORM llvm_archives PREPEND "${GCDUMP_LIBRARY_ROOT}")
add_library(library::llvm INTERFACE IMPORTED GLOBAL)
target_include_directories(library::llvm INTERFACE ${GCDUMP_LIBRARY_ROOT}${llvm_headers})
target_link_libraries(library::llvm INTERFACE ${llvm_archives} ${ARCHIVE_tinfo} ${ARCHIVE_z})
string(REGEX MATCH "llvm-[0-9]+" llvm_package ${llvm_headers})
gcdump_install_notice(/usr/share/doc/${llvm_package}/copyright llvm)
