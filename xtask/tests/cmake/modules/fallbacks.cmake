# The modules that are ours only where there is no CMake.
find_package(Perl 5)
show(PERL_FOUND PERL_EXECUTABLE PERL_VERSION_STRING)

find_package(Doxygen)
show(DOXYGEN_FOUND Doxygen_VERSION DOXYGEN_EXECUTABLE DOXYGEN_DOT_FOUND Doxygen_dot_FOUND)
show_target(Doxygen::doxygen)

find_package(LAPACK)
show(BLAS_FOUND BLAS_LIBRARIES LAPACK_FOUND LAPACK_LIBRARIES)
show_target(BLAS::BLAS)
show_target(LAPACK::LAPACK)

set(GTEST_ROOT ${INPUTS})
find_package(GTest 99)
show(GTEST_FOUND GTEST_BOTH_LIBRARIES GTEST_INCLUDE_DIRS)
show_target(GTest::gtest)

enable_language(CXX)
find_package(Boost 1.70 COMPONENTS program_options)
show(Boost_FOUND Boost_INCLUDE_DIR)
show(Boost_LIBRARIES Boost_LIBRARY_DIRS Boost_LIB_VERSION Boost_VERSION_MACRO)

find_package(CURL)
find_package(LibXml2)
show(CURL_VERSION_STRING CURL_LIBRARIES LIBXML2_VERSION_STRING LIBXML2_LIBRARIES LIBXML2_INCLUDE_DIR)

find_package(Vulkan 1.2 COMPONENTS glslc)
show(Vulkan_VERSION Vulkan_glslc_FOUND Vulkan_GLSLC_EXECUTABLE)
show_target(Vulkan::Vulkan)
show_target(Vulkan::Headers)

cmake_policy(SET CMP0146 OLD)
find_package(CUDA 12)
show(CUDA_FOUND CUDA_VERSION CUDA_NVCC_EXECUTABLE CUDA_INCLUDE_DIRS CUDA_LIBRARIES CUDA_NVCC_FLAGS)
show(CUDA_npp_LIBRARY)

include(SelectLibraryConfigurations)
function(choose CMAKE_BUILD_TYPE Two_LIBRARY_RELEASE Two_LIBRARY_DEBUG)
  select_library_configurations(Two)
  show(Two_LIBRARY Two_LIBRARIES Two_FOUND)
endfunction()
choose(Debug /r.so /d.so)
choose("" /r.so /d.so)
choose(Debug /r.so /r.so)
choose(Debug NOTFOUND /d.so)
choose(Debug NOTFOUND NOTFOUND)

include(FeatureSummary)
set_property(GLOBAL PROPERTY PACKAGES_FOUND Perl)
set_property(GLOBAL PROPERTY PACKAGES_NOT_FOUND "")
find_package(Absent 2 EXACT CONFIG)
find_package(Hushed QUIET CONFIG)
set_package_properties(Perl PROPERTIES URL site DESCRIPTION scripts PURPOSE one TYPE RECOMMENDED)
set_package_properties(Perl PROPERTIES PURPOSE two TYPE RUNTIME)
add_feature_info(Both "yes;NOT missing" "needs two")
add_feature_info(Neither missing "")
foreach(what ALL "ALL;INCLUDE_QUIET_PACKAGES;DESCRIPTION;Top" ENABLED_FEATURES
    "PACKAGES_FOUND;DEFAULT_DESCRIPTION" "DISABLED_FEATURES;PACKAGES_NOT_FOUND"
    "REQUIRED_PACKAGES_FOUND;DESCRIPTION;None" "REQUIRED_PACKAGES_FOUND;QUIET_ON_EMPTY")
  unset(summary)
  feature_summary(WHAT ${what} VAR summary)
  show(summary)
endforeach()
