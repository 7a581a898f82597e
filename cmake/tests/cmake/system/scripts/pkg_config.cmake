file(WRITE pc/a.pc [[
# A comment
prefix=/opt/a
dir=${prefix}/include # another
Name: A
Description: One \
 line
Version: 1.02~rc1
Requires: b >= 1.0, c d=2
Cflags: -I${dir} -I/usr/include -DHERE=${pcfiledir} -pthread
Libs: -L${prefix}/lib -L/usr/lib -la -Wl,-z,now
Libs.private: -lm
]])
file(WRITE pc/broken.pc "Name: B\nVersion: 1\n")
set(CMAKE_PKG_CONFIG_PC_LIB_DIRS "${here}/pc")
set(CMAKE_PKG_CONFIG_SYS_INCLUDE_DIRS /usr/include)
set(CMAKE_PKG_CONFIG_SYS_LIB_DIRS /usr/lib)
foreach(call a "a;<1.2" "a;>=1.2" "a;1.2~rc1" "a;1.2~rc1;EXACT" "a;PC_SYSROOT_DIR;/root" "a;ALLOW_SYSTEM_LIBS;ON"
    "${here}/pc/a.pc" broken "broken;STRICTNESS;BEST_EFFORT" missing "missing;QUIET")
  block()
    cmake_pkg_config(EXTRACT ${call})
    foreach(name NAME DESCRIPTION VERSION REQUIRES CFLAGS INCLUDES COMPILE_OPTIONS LIBS LIBDIRS LIBNAMES
        LINK_OPTIONS LIBNAMES_PRIVATE)
      show(CMAKE_PKG_CONFIG_${name})
    endforeach()
  endblock()
endforeach()
