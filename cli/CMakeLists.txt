add_executable(gcdump)
gcdump_sources(gcdump .)
target_compile_definitions(gcdump PRIVATE GCDUMP_VERSION="${PROJECT_VERSION}")
target_link_libraries(gcdump PRIVATE analyzer library::cli11 library::edit)
# Parsing a command line takes microseconds either way, and CLI11 is slow to optimize.
set_source_files_properties(framework/parser.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)

# The program acts as `gcdump gcroot` when it is started under that name.
add_custom_command(TARGET gcdump POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink gcdump $<TARGET_FILE_DIR:gcdump>/gcroot)
install(TARGETS gcdump RUNTIME DESTINATION bin)
install(FILES $<TARGET_FILE_DIR:gcdump>/gcroot DESTINATION bin)
