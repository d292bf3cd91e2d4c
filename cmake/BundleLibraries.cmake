# CPack runs this on the staged files. It adds the shared libraries that gcdump needs to the tarball, apart from
# those that .NET itself needs, with their licences. The .deb depends on the system's packages instead.
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()

set(stage ${CPACK_TEMPORARY_DIRECTORY})
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${stage}/bin/gcdump RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

foreach(library IN LISTS libraries)
  file(COPY ${library} DESTINATION ${stage}/${CPACK_GCDUMP_BUNDLE_DIR} FOLLOW_SYMLINK_CHAIN)
  get_filename_component(name ${library} NAME)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(COPY /usr/share/doc/${package}/copyright DESTINATION ${stage}/share/doc/gcdump/licenses/${package})
  else()
    message(WARNING "The tarball has no licence for ${name}: add it before you distribute the tarball")
  endif()
endforeach()
