# A tool that is built and tested with the modules that LLVM installs.
cmake_minimum_required(VERSION 3.20)
project(Triple C CXX)

find_package(LLVM REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
set(LLVM_RUNTIME_OUTPUT_INTDIR ${CMAKE_BINARY_DIR}/bin)
set(LLVM_LIBRARY_OUTPUT_INTDIR ${CMAKE_BINARY_DIR}/lib)
include(AddLLVM)
include(HandleLLVMOptions)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})

set(LLVM_BUILD_TOOLS ON)
set(LLVM_LINK_COMPONENTS Core)
add_llvm_tool(triple triple.c)
install(TARGETS triple)

find_package(Python3 REQUIRED)
find_program(LLVM_EXTERNAL_LIT lit REQUIRED)
set(LLVM_LIT_ARGS "-j1 --show-all")
configure_lit_site_cfg(${CMAKE_SOURCE_DIR}/test/lit.site.cfg.in ${CMAKE_BINARY_DIR}/test/lit.site.cfg
  MAIN_CONFIG ${CMAKE_SOURCE_DIR}/test/lit.cfg)
add_lit_testsuite(check-triple "Testing triple" ${CMAKE_BINARY_DIR}/test DEPENDS triple)
