get_filename_component(_offconf_prefix "${CMAKE_CURRENT_LIST_DIR}@up@" ABSOLUTE)
if(_offconf_prefix STREQUAL "/")
  # Where /lib is a link into /usr, the prefix is /usr.
  get_filename_component(_offconf_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_offconf_prefix "${_offconf_prefix}@up@" ABSOLUTE)
endif()
