# Loaded after each project(). It tells what the File API leaves out by calling an empty function,
# whose arguments then show in the trace.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(offconf_report)
endfunction()

# A template sees this function's variables too, so they all have a prefix.
function(configure_file offconf_input offconf_output)
  _configure_file("${offconf_input}" "${offconf_output}" ${ARGN})
  get_filename_component(offconf_input "${offconf_input}" ABSOLUTE)
  get_filename_component(offconf_output "${offconf_output}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  if(IS_DIRECTORY "${offconf_output}")
    get_filename_component(offconf_name "${offconf_input}" NAME)
    string(APPEND offconf_output "/${offconf_name}")
  endif()
  offconf_report(template "${offconf_output}" "${offconf_input}" "${ARGN}")
  if(NOT COPYONLY IN_LIST ARGN)
    file(READ "${offconf_input}" offconf_text)
    string(REGEX MATCHALL "(@|[$]{|cmakedefine[01]*[ \t]+)[A-Za-z0-9_./+-]+" offconf_names "${offconf_text}")
    list(TRANSFORM offconf_names REPLACE "^.*[@{ \t]" "")
    foreach(offconf_name IN LISTS offconf_names)
      if(DEFINED ${offconf_name})
        offconf_report(value "${offconf_output}" "${offconf_name}" "${${offconf_name}}")
      endif()
    endforeach()
  endif()
endfunction()

function(offconf_report_targets folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    foreach(name TYPE VERSION SOVERSION INSTALL_RPATH CUDA_SEPARABLE_COMPILATION
        LINK_LIBRARIES INTERFACE_LINK_LIBRARIES
        INTERFACE_INCLUDE_DIRECTORIES INTERFACE_COMPILE_DEFINITIONS INTERFACE_COMPILE_OPTIONS)
      get_property(value TARGET "${target}" PROPERTY ${name})
      offconf_report(property "${target}" ${name} "${value}")
    endforeach()
  endforeach()
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    offconf_report_targets("${below}")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL offconf_report_targets "${CMAKE_SOURCE_DIR}")
cmake_policy(POP)
