# Uses each module, and writes what it gave to results.txt. INPUTS holds a library and a repository.
cmake_minimum_required(VERSION 3.25...4.1)
project(Modules VERSION 1.2.3 LANGUAGES C)

file(WRITE ${CMAKE_BINARY_DIR}/results.txt "")
function(show)
  foreach(name IN LISTS ARGN)
    file(APPEND ${CMAKE_BINARY_DIR}/results.txt "${name}=${${name}}\n")
  endforeach()
endfunction()
function(show_target target)
  foreach(property TYPE IMPORTED_LOCATION IMPORTED_LOCATION_RELEASE INTERFACE_INCLUDE_DIRECTORIES
      INTERFACE_LINK_LIBRARIES INTERFACE_LINK_OPTIONS INTERFACE_COMPILE_OPTIONS
      INTERFACE_COMPILE_DEFINITIONS)
    get_property(${target}.${property} TARGET ${target} PROPERTY ${property})
    show(${target}.${property})
  endforeach()
endfunction()

include(basics.cmake)
include(packages.cmake)
include(finders.cmake)
include(fallbacks.cmake)
include(fetching.cmake)

include(CTest)
include(GoogleTest)
add_executable(listing listing.c)
gtest_add_tests(TARGET listing TEST_PREFIX scanned. TEST_LIST scanned EXTRA_ARGS x)
gtest_discover_tests(listing EXTRA_ARGS y PROPERTIES LABELS z XML_OUTPUT_DIR /x)
gtest_discover_tests(listing TEST_PREFIX late. NO_PRETTY_TYPES NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
show(BUILD_TESTING DART_TESTING_TIMEOUT scanned)

include(GenerateExportHeader)
add_library(a-b SHARED EXCLUDE_FROM_ALL listing.c)
generate_export_header(a-b PREFIX_NAME P_ DEFINE_NO_DEPRECATED EXPORT_FILE_NAME CMakeFiles/export.h)
file(STRINGS ${CMAKE_BINARY_DIR}/CMakeFiles/export.h directives REGEX ".")
show(directives)
