# The recorder links this library into other people's processes, so it takes zstd statically and does without fmt.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(dumpfmt STATIC)
gcdump_sources(dumpfmt base model format clr metadata capture control)
target_include_directories(dumpfmt SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(dumpfmt PUBLIC Threads::Threads PRIVATE ${ZSTD_ARCHIVE})

add_subdirectory(import)
