cmake_minimum_required(VERSION 3.22)
project(gcdump VERSION 0.1.0 DESCRIPTION "Heap dump analyzer and leak finder for .NET" LANGUAGES C CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "gcdump supports Linux x64 only, not ${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}")
endif()

option(GCDUMP_TESTS "Build the tests" OFF)
option(GCDUMP_WERROR "Treat warnings as errors" OFF)
option(GCDUMP_UNITY "Compile each folder as one unit: quicker from scratch, slower after an edit" ON)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Conventions.cmake)

add_subdirectory(dumpfmt)
add_subdirectory(gc)
add_subdirectory(analyzer)
add_subdirectory(cli)
if(GCDUMP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
