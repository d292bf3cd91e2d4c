# The man page and shell completions, and the .deb and tarball that `cmake --build build --target package` makes.

# Installs what the built gcdump prints for the given arguments.
function(gcdump_install_output path)
  set(output ${PROJECT_BINARY_DIR}/share/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${output} COMMAND gcdump ${ARGN} > ${output} DEPENDS gcdump VERBATIM)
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
# Of the libraries that are linked statically. LLVM asks for none.
foreach(package libarchive-dev libbz2-dev liblz4-dev liblzma-dev libzstd-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/gcdump/licenses/${package} OPTIONAL)
endforeach()

# The tarball brings its libraries along. The old kind of run path also covers those libraries' own needs.
set(GCDUMP_BUNDLE_DIR ${GCDUMP_PRIVATE_DIR}/bundled)
set_target_properties(gcdump PROPERTIES
  INSTALL_RPATH "$ORIGIN/../${GCDUMP_BUNDLE_DIR}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
target_link_options(gcdump PRIVATE -Wl,--disable-new-dtags)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME gcdump-${PROJECT_VERSION}-linux-x64)
set(CPACK_PACKAGE_CONTACT "The gcdump developers")
set(CPACK_PACKAGE_DESCRIPTION "Tells what leaks in a .NET program, who holds it and how to fix it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake)
set(CPACK_GCDUMP_BUNDLE_DIR ${GCDUMP_BUNDLE_DIR})
include(CPack)
