find_package(fmt REQUIRED)

# LLVM's archives are named one by one: the few objects that we use link in, while its CMake targets or the
# shared libLLVM would add libraries that slow the start of every command.
file(GLOB llvm_folders /usr/lib/llvm-*/bin)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_program(LLVM_CONFIG llvm-config PATHS ${llvm_folders} REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles object OUTPUT_VARIABLE llvm_archives
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
# What LLVM's support library refers to. The linker drops those that end up unused.
find_library(TERMINFO_LIBRARY tinfo REQUIRED)

# The same goes for libarchive, whose shared library needs libxml2 and ICU.
foreach(name archive lzma lz4 bz2)
  find_library(STATIC_${name} lib${name}.a REQUIRED)
  list(APPEND unpacking_libraries ${STATIC_${name}})
endforeach()

add_library(dumpfmt_sources STATIC)
gcdump_sources(dumpfmt_sources .)
# LLVM's names collide with the macros of <elf.h>, which system headers bring into its neighbours.
set_source_files_properties(image/elf.cpp image/minidump.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(dumpfmt_sources SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(dumpfmt_sources PUBLIC dumpfmt fmt::fmt PRIVATE ${llvm_archives} ${TERMINFO_LIBRARY} ${CMAKE_DL_LIBS}
  ${unpacking_libraries} ${ZSTD_ARCHIVE} ${ZLIB_ARCHIVE})
