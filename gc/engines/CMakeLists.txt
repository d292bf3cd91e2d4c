# The zero and generational engines, which the unit tests link too.
add_library(engines STATIC)
gcdump_sources(engines common zero heap phases generational stats)
# The collector reads the same memory as objects, as words and as bits.
target_compile_options(engines PUBLIC -fno-strict-aliasing)
target_link_libraries(engines PUBLIC recorder)

# Like the recorder, libgcdump_engines.so needs only libc.
add_library(gcdump_engines MODULE exports.cpp)
target_link_libraries(gcdump_engines PRIVATE engines)
target_link_options(gcdump_engines PRIVATE
  "LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,now" "LINKER:-z,nodelete")
install(TARGETS gcdump_engines LIBRARY DESTINATION ${GCDUMP_PRIVATE_DIR})

if(GCDUMP_TESTS)
  # That target is made later, with the other suites.
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL target_link_libraries test_engines PRIVATE engines)
endif()
