# The startup hook of `gcdump check`, and the GcDump.Testing package.

find_program(DOTNET dotnet HINTS ENV DOTNET_ROOT)
if(DOTNET)
  execute_process(COMMAND ${DOTNET} --list-sdks OUTPUT_VARIABLE sdks ERROR_QUIET)
endif()
if(NOT sdks MATCHES "(^|\n)[1-9][0-9]\\.")
  message(STATUS "No .NET 10 SDK: building without `gcdump check -- COMMAND` and GcDump.Testing")
  unset(DOTNET CACHE)
  return()
endif()

set(artifacts ${CMAKE_CURRENT_BINARY_DIR}/artifacts)
set(hook ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/GcDump.Hook.dll)
set(package ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/GcDump.Testing.${PROJECT_VERSION}.nupkg)
file(GLOB sources CONFIGURE_DEPENDS */*.cs */*.csproj *.props *.slnx)

add_custom_command(
  OUTPUT ${hook} ${package}
  COMMAND ${DOTNET} build ${CMAKE_CURRENT_SOURCE_DIR}/Testing.slnx --configuration Release
          --artifacts-path ${artifacts} --disable-build-servers --verbosity quiet --nologo -maxCpuCount:1
          -p:Version=${PROJECT_VERSION}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
  COMMAND ${CMAKE_COMMAND} -E copy ${artifacts}/bin/GcDump.Hook/release/GcDump.Hook.dll
          ${artifacts}/package/release/GcDump.Testing.${PROJECT_VERSION}.nupkg ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
  DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/docs/testing-package.md
  COMMENT "Building the startup hook and GcDump.Testing"
  VERBATIM)
add_custom_target(gcdump_testing ALL DEPENDS ${hook} ${package})
install(FILES ${hook} ${package} DESTINATION ${GCDUMP_PRIVATE_DIR})
