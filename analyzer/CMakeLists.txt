find_package(nlohmann_json 3.10 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)

add_library(analyzer STATIC)
gcdump_sources(analyzer .)
target_link_libraries(analyzer
  PUBLIC dumpfmt_import nlohmann_json::nlohmann_json
  PRIVATE SQLite::SQLite3 PkgConfig::CAPSTONE pugixml::pugixml tomlplusplus::tomlplusplus)
include(html/Page.cmake)
