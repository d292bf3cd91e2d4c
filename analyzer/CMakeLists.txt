add_library(analyzer STATIC)
gcdump_sources(analyzer .)
target_link_libraries(analyzer
  PUBLIC dumpfmt_sources library::json library::toml
  PRIVATE library::capstone library::pugixml library::sqlite library::utf8)
set_source_files_properties(patterns/toml_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
include(html/Page.cmake)

# The table of patterns becomes a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS patterns/patterns.toml)
file(READ patterns/patterns.toml patterns_text)
file(CONFIGURE OUTPUT generated/patterns_text.inc CONTENT "R\"toml(@patterns_text@)toml\"\n" @ONLY)
target_include_directories(analyzer PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
