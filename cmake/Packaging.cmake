# The man page and shell completions, and the packages that the target `package` makes.

set(GCDUMP_HOST_PROGRAM gcdump CACHE STRING "In a cross build: a gcdump that runs here")
set(GCDUMP_OTHER_RECORDERS "" CACHE STRING "Folders named after other platforms, with a recorder in each")

# Installs what the built gcdump prints for the given arguments.
function(gcdump_install_output path)
  set(output ${PROJECT_BINARY_DIR}/share/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${output} COMMAND ${GCDUMP_HOST_PROGRAM} ${ARGN} > ${output} DEPENDS gcdump VERBATIM)
  target_sources(generated_files PRIVATE ${output})
  install(FILES ${output} DESTINATION share/${folder})
endfunction()

add_custom_target(generated_files ALL)
gcdump_install_output(man/man1/gcdump.1 manual)
gcdump_install_output(man/man1/gcroot.1 manual)
gcdump_install_output(bash-completion/completions/gcdump completions bash)
gcdump_install_output(fish/vendor_completions.d/gcdump.fish completions fish)
# zsh searches the first folder under /usr, and the second under /usr/local.
gcdump_install_output(zsh/vendor-completions/_gcdump completions zsh)
gcdump_install_output(zsh/site-functions/_gcdump completions zsh)

install(FILES README.md DESTINATION share/doc/gcdump)
install(DIRECTORY docs DESTINATION share/doc/gcdump)
install(DIRECTORY ${GCDUMP_OTHER_RECORDERS} DESTINATION ${GCDUMP_PRIVATE_DIR} USE_SOURCE_PERMISSIONS)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(CPACK_GCDUMP_PLATFORM linux-x64)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
else()
  set(CPACK_GCDUMP_PLATFORM linux-arm64)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
if(NOT GCDUMP_GLIBC)
  execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE own_glibc)
  string(REGEX MATCH "[0-9.]+" GCDUMP_GLIBC "${own_glibc}")
endif()

set(CPACK_GENERATOR DEB TGZ External)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME gcdump-${PROJECT_VERSION}-${CPACK_GCDUMP_PLATFORM})
set(CPACK_PACKAGE_CONTACT "The gcdump developers")
set(CPACK_PACKAGE_DESCRIPTION "Tells what leaks in a .NET program, who holds it and how to fix it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${GCDUMP_GLIBC})")
set(CPACK_EXTERNAL_ENABLE_STAGING ON)
set(CPACK_EXTERNAL_PACKAGE_SCRIPT ${CMAKE_CURRENT_LIST_DIR}/ToolPackages.cmake)
include(CPack)
