find_package(nlohmann_json 3.10 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)

add_library(analyzer STATIC)
gcdump_sources(analyzer .)
target_link_libraries(analyzer
  PUBLIC dumpfmt_sources nlohmann_json::nlohmann_json
  PRIVATE SQLite::SQLite3 PkgConfig::CAPSTONE pugixml::pugixml tomlplusplus::tomlplusplus)
include(html/Page.cmake)

# The table of patterns becomes a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS patterns/patterns.toml)
file(READ patterns/patterns.toml patterns_text)
file(CONFIGURE OUTPUT generated/patterns_text.inc CONTENT "R\"toml(@patterns_text@)toml\"\n" @ONLY)
target_include_directories(analyzer PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
