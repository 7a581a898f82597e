#include <dlfcn.h>
#include <ffi.h>
#include <kernels_images.h>
#include <mini.h>
#include <stdio.h>

#include "tables.h"

extern const int magic;
int registered;
void trace(void);

static void describe(const char *file) {
  void *plugin = dlopen(file, RTLD_NOW);
  puts(plugin ? *(const char **)dlsym(plugin, "description") : dlerror());
}

void mini_report(void) {
#define MESSAGE(text) puts(text);
#include "messages.inc"
#define PLUGIN(name) describe("libmini.rtl." #name ".so");
#include "plugins.def"
  printf("magic %d, registered %d, jit %d, ffi %zu\n", magic, registered, jit, ffi_type_sint32.size);
  for (const struct offconf_image *image = kernels_images; image->arch; image++)
    printf("%s %s\n", image->arch, image->form);
#if MINI_TRACING
  trace();
#endif
}
