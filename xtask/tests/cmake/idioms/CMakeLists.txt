# What a frozen copy of one configuration would get wrong. `report` prints what reached it.
cmake_minimum_required(VERSION 3.16)
set(CMAKE_C_FLAGS -DEARLY)
project(Idioms C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The flags of the build type come later, and win.
string(APPEND CMAKE_C_FLAGS " -O0")
string(REPLACE -DNDEBUG "" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "sh ${CMAKE_SOURCE_DIR}/launch.sh")

option(USE_FAST "" ON)
if(USE_FAST)
  add_definitions(-DFAST=1)
  set(extras EXTRA)
else()
  add_definitions(-DFAST=0)
endif()

# The project makes this file first, and reads it during the build.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
execute_process(COMMAND touch ${CMAKE_BINARY_DIR}/compile_commands.json)
add_custom_target(look ALL COMMAND grep -q report.c compile_commands.json)

subdirs(late)
