add_library(plugin_api INTERFACE)
target_include_directories(plugin_api INTERFACE common)
target_compile_options(plugin_api INTERFACE -fvisibility=hidden)

add_library(plugin_common STATIC common/common.c)
target_link_libraries(plugin_common PUBLIC plugin_api PRIVATE m)

function(add_plugin name)
  add_library(tiny.rtl.${name} MODULE ${name}.c)
  target_compile_definitions(tiny.rtl.${name} PRIVATE TARGET_NAME=${name})
  target_link_libraries(tiny.rtl.${name} PRIVATE plugin_common ${ARGN})
  install(TARGETS tiny.rtl.${name} DESTINATION lib/tiny)
endfunction()

add_plugin(host PkgConfig::FFI)
add_plugin(amdgpu hsa-runtime64::hsa-runtime64)
add_plugin(cuda ${CUDA_DRIVER})
target_include_directories(tiny.rtl.cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
