/* Defines a vendor's functions as forwarders to a library that is opened on first use, so that the
   plugin loads on a node without it. Define LIBRARY as its file name first. */
#include <dlfcn.h>

static void *vendor_symbol(const char *name) {
  static void *library;
  if (!library)
    library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
  return library ? dlsym(library, name) : 0;
}

/* The second step lets a name such as cuMemAlloc expand to cuMemAlloc_v2 first. */
#define QUOTE(name) #name
#define FORWARD(result, name, parameters, arguments)                                               \
  result name parameters {                                                                         \
    static result(*real) parameters;                                                               \
    if (!real)                                                                                     \
      *(void **)&real = vendor_symbol(QUOTE(name));                                                \
    return real ? real arguments : (result)-1;                                                     \
  }
