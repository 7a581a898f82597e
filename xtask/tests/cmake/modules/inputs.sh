#!/bin/sh
# Fills the current folder with small stand-ins for the libraries that the finders look for.
set -eu
mkdir -p bin include/CL include/curl include/gtest include/libxml include/vulkan lib/pkgconfig tree
printf '#define ZLIB_VERSION "1.3.1"\n' > include/zlib.h
printf '#define CL_VERSION_1_2 1\n#define CL_VERSION_2_0 1\n' > include/CL/cl.h
cat > include/mpi.h <<END
#define MPI_VERSION 3
#define MPI_SUBVERSION 1
int MPI_Init(int *, char ***);
int MPI_Finalize(void);
END
echo 'int MPI_Init() { return 0; } int MPI_Finalize() { return 0; }' | cc -shared -xc - -o lib/libmpi.so
for name in z OpenCL one extra curl gtest gtest_main vulkan xml2; do
  cp lib/libmpi.so "lib/lib$name.so"
done
echo 'void sgemm_() {} void cheev_() {}' | cc -shared -xc - -o lib/libopenblas.so
touch include/curl/curl.h include/gtest/gtest.h include/libxml/xpath.h include/vulkan/vulkan.h
echo '#define LIBCURL_VERSION "8.1.2"' > include/curl/curlver.h
echo '#define LIBXML_DOTTED_VERSION "2.11.4"' > include/libxml/xmlversion.h
cat > include/vulkan/vulkan_core.h <<END
#define VK_HEADER_VERSION 250
#define VK_HEADER_VERSION_COMPLETE VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION)
END
touch bin/glslc
cat > bin/mpicc <<END
#!/bin/sh
case \$1 in
-showme:compile) echo -I$PWD/include -pthread -DA=1 -D_FORTIFY_SOURCE=2 -fexceptions -fPIC -O2;;
-showme:link) echo -pthread -L$PWD/lib -Wl,-rpath -Wl,$PWD/lib -Wl,-z,now -lmpi $PWD/lib/libextra.so -lm;;
*) exit 1;;
esac
END
printf '#!/bin/sh\n' > bin/mpiexec
printf '#!/bin/sh\necho 1.9.8\n[ -z "$3" ] || echo "INPUT =" > "$3"\n' > bin/doxygen
chmod +x bin/*
cat > lib/pkgconfig/one.pc <<END
prefix=$PWD
pair=a b
Name: one
Description: A library
Version: 1.2
Libs: -L\${prefix}/lib -lone -lnowhere -pthread
Libs.private: -lm
Cflags: -I\${prefix}/include -DONE=1 -isystem /opt/x
END
cd tree
git init -q
touch CMakeLists.txt
for tag in first second; do
  echo $tag > note.txt
  git add .
  git -c user.name=test -c user.email=test@example.invalid commit -qm $tag
  git tag $tag
done
git archive --prefix=tree/ -o ../tree.tar HEAD
