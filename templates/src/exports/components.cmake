
# Each target is also a component.
foreach(_offconf_part IN LISTS ${CMAKE_FIND_PACKAGE_NAME}_FIND_COMPONENTS)
  set(${CMAKE_FIND_PACKAGE_NAME}_${_offconf_part}_FOUND FALSE)
  if(TARGET "@namespace@${_offconf_part}")
    set(${CMAKE_FIND_PACKAGE_NAME}_${_offconf_part}_FOUND TRUE)
  elseif(${CMAKE_FIND_PACKAGE_NAME}_FIND_REQUIRED_${_offconf_part})
    set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
    set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "It has no component ${_offconf_part}.")
  endif()
endforeach()
unset(_offconf_part)
unset(_offconf_prefix)
