// RUN: %canary > %t.log
// RUN: FileCheck %s < %t.log
// CHECK: the kernel gave 42
#if __has_include(<sycl/sycl.hpp>)
#include <sycl/sycl.hpp>
#else
#include <CL/sycl.hpp>
namespace sycl = cl::sycl;
#endif
#include <cstdio>

int main() {
  if (sycl::device::get_devices().empty()) {
    std::fputs("canary: no device: the SYCL runtime offers none for this back end\n", stderr);
    return 1;
  }
  int value = 0;
  {
    sycl::queue queue;
    sycl::buffer<int, 1> buffer(&value, sycl::range<1>(1));
    queue.submit([&](sycl::handler &group) {
      auto out = buffer.get_access<sycl::access::mode::write>(group);
      group.single_task<class answer>([=] { out[0] = 42; });
    });
  }
  std::printf("the kernel gave %d\n", value);
}
