# The fuzz targets are a library, so that test_fuzz and mutate can run them with any compiler.
add_library(fuzz_targets STATIC)
gcdump_sources(fuzz_targets targets)
target_link_libraries(fuzz_targets PUBLIC test_support analyzer)
target_link_libraries(test_fuzz PRIVATE fuzz_targets)
add_executable(mutate mutate.cpp)
target_link_libraries(mutate PRIVATE fuzz_targets)

# See ./run, which builds everything with libFuzzer's instrumentation.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
