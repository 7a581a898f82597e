# Its output is never written, so it runs in every build.
add_custom_command(OUTPUT never.h COMMAND ${CMAKE_COMMAND} -E touch stamp.h)
add_executable(report report.c never.h)
target_compile_definitions(report PRIVATE ${extras})
target_include_directories(report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
