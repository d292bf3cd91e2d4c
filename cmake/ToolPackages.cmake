# CPack runs this on the staged files. For each of the two commands it makes a .NET tool package for this platform,
# and the one that users name, which only points at those of all platforms.

set(stage ${CPACK_TEMPORARY_DIRECTORY})
set(work ${CPACK_TOPLEVEL_DIRECTORY}/tools)
file(REMOVE_RECURSE ${work})

# Packs the folder that is named after the package.
function(pack id type tools settings)
  file(WRITE ${work}/${id}/${tools}/DotnetToolSettings.xml
    "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<DotNetCliTool Version=\"2\">${settings}</DotNetCliTool>\n")
  file(WRITE ${work}/${id}/${id}.nuspec "<?xml version=\"1.0\" encoding=\"utf-8\"?>
<package xmlns=\"http://schemas.microsoft.com/packaging/2012/06/nuspec.xsd\">
  <metadata>
    <id>${id}</id>
    <version>${CPACK_PACKAGE_VERSION}</version>
    <authors>${CPACK_PACKAGE_CONTACT}</authors>
    <description>${CPACK_PACKAGE_DESCRIPTION}</description>
    <packageTypes><packageType name=\"${type}\" /></packageTypes>
  </metadata>
</package>
")
  set(package ${work}/${id}.${CPACK_PACKAGE_VERSION}.nupkg)
  file(GLOB_RECURSE files RELATIVE ${work}/${id} ${work}/${id}/*)
  execute_process(COMMAND ${CMAKE_COMMAND} -E tar cf ${package} --format=zip ${files}
    WORKING_DIRECTORY ${work}/${id} COMMAND_ERROR_IS_FATAL ANY)
  set(CPACK_EXTERNAL_BUILT_PACKAGES ${CPACK_EXTERNAL_BUILT_PACKAGES} ${package} PARENT_SCOPE)
endfunction()

# A package has one command. gcroot is the same program under another name, and records nothing.
foreach(command gcdump gcroot)
  set(id ${command}.${CPACK_GCDUMP_PLATFORM})
  set(tools tools/any/${CPACK_GCDUMP_PLATFORM})
  file(COPY ${stage}/share/doc/gcdump/licenses DESTINATION ${work}/${id})
  configure_file(${stage}/bin/gcdump ${work}/${id}/${tools}/bin/${command} COPYONLY)
  if(command STREQUAL gcdump)
    file(COPY ${stage}/lib DESTINATION ${work}/${id}/${tools})
  endif()
  pack(${id} DotnetToolRidPackage ${tools}
    "<Commands><Command Name=\"${command}\" EntryPoint=\"bin/${command}\" Runner=\"executable\" /></Commands>")

  set(pointers "")
  foreach(platform linux-x64 linux-arm64)
    string(APPEND pointers "<RuntimeIdentifierPackage RuntimeIdentifier=\"${platform}\" Id=\"${command}.${platform}\" />")
  endforeach()
  pack(${command} DotnetTool tools/any/any
    "<Commands><Command Name=\"${command}\" /></Commands><RuntimeIdentifierPackages>${pointers}</RuntimeIdentifierPackages>")
endforeach()
