# The recorder links this library into other people's processes, so it takes zstd and zlib statically and does without fmt.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(dumpfmt STATIC)
gcdump_sources(dumpfmt base os model format clr metadata capture native protocol)
# Loops over whole columns, which need the vectorizer.
set_source_files_properties(format/block_codec.cpp format/consistency.cpp PROPERTIES COMPILE_OPTIONS -O3)
target_include_directories(dumpfmt SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(dumpfmt PUBLIC Threads::Threads PRIVATE ${ZSTD_ARCHIVE} ${ZLIB_ARCHIVE} nlohmann_json::nlohmann_json)

add_subdirectory(sources)
