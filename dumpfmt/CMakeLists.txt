# The recorder links this library into other people's processes, so it does without fmt.
add_library(dumpfmt STATIC)
gcdump_sources(dumpfmt base os model format clr metadata capture native protocol)
# Loops over whole columns, which need the vectorizer.
set_source_files_properties(format/block_codec.cpp format/consistency.cpp PROPERTIES COMPILE_OPTIONS -O3)
target_link_libraries(dumpfmt PUBLIC Threads::Threads
  PRIVATE library::json library::utf8 library::xxhash library::zlib library::zstd)
