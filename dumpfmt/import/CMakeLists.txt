find_package(fmt REQUIRED)

add_library(dumpfmt_import STATIC)
gcdump_sources(dumpfmt_import .)
target_link_libraries(dumpfmt_import PUBLIC dumpfmt fmt::fmt)
