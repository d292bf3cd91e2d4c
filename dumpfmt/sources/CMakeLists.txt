add_library(dumpfmt_sources STATIC)
gcdump_sources(dumpfmt_sources .)
# LLVM's names collide with the macros of <elf.h>, which system headers bring into its neighbours.
set_source_files_properties(image/elf.cpp image/minidump.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(dumpfmt_sources PUBLIC dumpfmt library::fmt PRIVATE library::llvm library::archive ${CMAKE_DL_LIBS})
