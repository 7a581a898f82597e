add_executable(tablegen tablegen.c)
add_custom_command(
  OUTPUT table.c table.h
  COMMAND tablegen table.c > table.h
  DEPENDS tablegen)
add_custom_command(
  OUTPUT messages.inc
  COMMAND ${CMAKE_COMMAND} -E make_directory scratch
  COMMAND ${AWK} -f ${CMAKE_CURRENT_SOURCE_DIR}/messages.awk ${CMAKE_CURRENT_SOURCE_DIR}/messages.txt > scratch/messages
  COMMAND ${CMAKE_COMMAND} -E copy_if_different scratch/messages messages.inc
  DEPENDS messages.awk messages.txt)
add_custom_target(messages DEPENDS messages.inc)

add_library(core OBJECT core.c fast.c ${CMAKE_CURRENT_BINARY_DIR}/table.c)
target_include_directories(core PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(core PRIVATE MAX_DEVICES=${TINY_MAX_DEVICES})
set_source_files_properties(fast.c PROPERTIES COMPILE_DEFINITIONS FAST COMPILE_OPTIONS -ffast-math)
add_dependencies(core messages)

add_library(registry STATIC registry.c)

add_library(tiny SHARED api.cpp marker.S marker_as_c.s $<TARGET_OBJECTS:core>)
add_library(Tiny::runtime ALIAS tiny)
set_source_files_properties(marker_as_c.s PROPERTIES LANGUAGE C COMPILE_FLAGS "-x assembler-with-cpp")
target_include_directories(tiny PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_definitions(tiny PRIVATE "PREFIX=\"tiny runtime\"" INTERFACE USES_TINY)
target_compile_options(tiny PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
if(TINY_ENABLE_DEBUG)
  target_compile_definitions(tiny PRIVATE TINY_DEBUG)
endif()
if(TINY_ENABLE_PROFILE)
  target_compile_definitions(tiny PRIVATE TINY_PROFILE)
endif()
target_link_libraries(tiny PRIVATE -Wl,--whole-archive registry -Wl,--no-whole-archive
  Threads::Threads ZLIB::ZLIB m ${CMAKE_DL_LIBS} -Wl,-z,defs)
target_link_options(tiny PRIVATE "LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports")
set_target_properties(tiny PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 2)
add_custom_command(TARGET tiny POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libtiny.so libtiny-compat.so)
install(TARGETS tiny LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
