# Embeds the HTML report's page in the analyzer. npm fetches D3 and the bundler into the build tree, at the
# versions and checksums in page/package-lock.json, and runs none of their install scripts.
find_program(NODE_PROGRAM node REQUIRED)
find_program(NPM_PROGRAM npm REQUIRED)

set(page_source ${CMAKE_CURRENT_LIST_DIR}/page)
set(page_build ${CMAKE_CURRENT_BINARY_DIR}/page)
set(page_manifest ${page_source}/package.json ${page_source}/package-lock.json ${page_source}/.npmrc)
set(page_shell ${page_source}/index.html ${page_source}/embed.js)
file(GLOB page_parts CONFIGURE_DEPENDS ${page_source}/src/*.js ${page_source}/style/*.css)
file(MAKE_DIRECTORY ${page_build})

add_custom_command(OUTPUT ${page_build}/packages.stamp
  COMMAND ${CMAKE_COMMAND} -E copy ${page_manifest} .
  COMMAND ${NPM_PROGRAM} ci --omit=dev --prefer-offline --no-audit --no-fund --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch packages.stamp
  DEPENDS ${page_manifest}
  WORKING_DIRECTORY ${page_build}
  COMMENT "Fetching the report page's packages")

add_custom_command(OUTPUT ${page_build}/page_text.cpp
  COMMAND ${CMAKE_COMMAND} -E copy ${page_shell} .
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${page_source}/src src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${page_source}/style style
  COMMAND ${NODE_PROGRAM} embed.js page_text.cpp
  DEPENDS ${page_build}/packages.stamp ${page_shell} ${page_parts}
  WORKING_DIRECTORY ${page_build}
  COMMENT "Bundling the report page")

target_sources(analyzer PRIVATE ${page_build}/page_text.cpp)
