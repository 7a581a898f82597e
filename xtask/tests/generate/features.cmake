cmake_minimum_required(VERSION 3.31)
project(features C CXX)
file(WRITE ${CMAKE_BINARY_DIR}/tool.c [[
#include <stdio.h>
int main(int count, char **words) { return printf("int made(void) { return %s; }\n", words[1]) < 0; }
]])
file(WRITE ${CMAKE_BINARY_DIR}/main.cpp [[
extern "C" int made();
int main() { return printf("%d %s\n", made(), TEXT) < 0; }
]])
add_executable(tool ${CMAKE_BINARY_DIR}/tool.c)
add_custom_command(OUTPUT made.c COMMAND tool "(6 * 7)" > made.c
  COMMAND ${CMAKE_COMMAND} -E echo "made.c: ../a.c" > made.d DEPFILE made.d VERBATIM)
add_library(made STATIC made.c)
set_property(TARGET made PROPERTY POSITION_INDEPENDENT_CODE ON)
add_custom_target(writer COMMAND ${CMAKE_COMMAND} -E touch unclaimed.c)
set_source_files_properties(unclaimed.c PROPERTIES GENERATED ON)
add_library(one STATIC a.c unclaimed.c)
add_dependencies(one writer)
add_library(two STATIC a.c b.cpp)
set_property(TARGET two PROPERTY UNITY_BUILD ON)
add_library(whole SHARED a.c)
target_link_libraries(whole PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,made>)
set_target_properties(whole PROPERTIES VERSION 1.2 SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY lib)
add_executable(app ${CMAKE_BINARY_DIR}/main.cpp a.c)
target_link_libraries(app PRIVATE whole "$<LINK_GROUP:RESCAN,one,two>" $<$<LINK_LANGUAGE:CXX>:dl;m>)
target_precompile_headers(app PRIVATE <stdio.h>)
target_compile_definitions(app PRIVATE "TEXT=\"it's $5\"")
target_compile_options(app PRIVATE "SHELL:-U A" "SHELL:-U B" -Wall -Wall)
target_link_options(app PRIVATE "LINKER:SHELL:-z now" $<HOST_LINK:-s> $<DEVICE_LINK:-wrong>)
set_source_files_properties(a.c PROPERTIES COMPILE_FLAGS "-O1 -g" COMPILE_OPTIONS -w
  COMPILE_DEFINITIONS OWN INCLUDE_DIRECTORIES ${CMAKE_BINARY_DIR}/own)
add_custom_command(TARGET app POST_BUILD COMMAND app > said BYPRODUCTS said)
add_custom_target(copy ALL COMMAND ${CMAKE_COMMAND} -E copy said copied DEPENDS said)
add_executable(left-out EXCLUDE_FROM_ALL ${CMAKE_BINARY_DIR}/tool.c)
