find_package(Catch2 REQUIRED)

add_library(test_support STATIC)
gcdump_sources(test_support support)
set_source_files_properties(support/catch_main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(test_support PUBLIC dumpfmt Catch2::Catch2)

# One program per folder of unit/, named test_<folder>.
file(GLOB suites CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(suite IN LISTS suites)
  add_executable(test_${suite})
  gcdump_sources(test_${suite} unit/${suite})
  target_compile_options(test_${suite} PRIVATE -O0)
  target_compile_definitions(test_${suite} PRIVATE GCDUMP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${suite} PRIVATE test_support analyzer $<TARGET_NAME_IF_EXISTS:recorder>)
  add_test(NAME unit.${suite} COMMAND test_${suite})
  set_tests_properties(unit.${suite} PROPERTIES LABELS unit)
endforeach()
# It calls objects with patched virtual tables, as the recorder does.
target_compile_options(test_recorder PRIVATE -fno-sanitize=vptr)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/CMakeLists.txt)
  add_subdirectory(fuzz)
endif()
