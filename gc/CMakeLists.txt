# The recorder's logic, which the unit tests link too.
add_library(recorder STATIC)
gcdump_sources(recorder interface system recorder)
# The runtime's objects have virtual tables but no C++ type information, which this one check of UBSan needs.
target_compile_options(recorder PRIVATE -fno-sanitize=vptr)
# It spares each hooked malloc and free a jump.
target_compile_options(recorder PRIVATE -fno-plt)
target_link_libraries(recorder PUBLIC dumpfmt ${CMAKE_DL_LIBS})

# libgcdump_gc.so lives in other people's processes: it exports five symbols and needs only libc.
add_library(gcdump_gc MODULE exports.cpp)
target_link_libraries(gcdump_gc PRIVATE recorder)
target_link_options(gcdump_gc PRIVATE
  "LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,now" "LINKER:-z,nodelete")
install(TARGETS gcdump_gc LIBRARY DESTINATION ${GCDUMP_PRIVATE_DIR})
