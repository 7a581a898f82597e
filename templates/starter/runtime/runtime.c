/* Finds plugins and kernels beside this library, and passes calls on to them. */
#define _GNU_SOURCE
#include "offload.h"

#include "../plugins/plugin.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct offload_device {
  const struct offload_plugin *plugin;
  int index;
};

static void beside_runtime(char path[PATH_MAX], const char *name) {
  Dl_info self;
  const char *file = dladdr((void *)beside_runtime, &self) ? self.dli_fname : "";
  const char *slash = strrchr(file, '/');
  snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash - file + 1) : 0, file, name);
}

static const struct offload_plugin *load_plugin(const char *name) {
  char file[NAME_MAX], path[PATH_MAX];
  snprintf(file, sizeof file, "libstarter_%s.so", name);
  beside_runtime(path, file);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fprintf(stderr, "offload: cannot load the %s plugin: %s\n", name, dlerror());
  return library ? dlsym(library, "offload_plugin") : NULL;
}

static const struct offload_plugin *plugin_with(const char *name, int index) {
  const struct offload_plugin *plugin = load_plugin(name);
  if (plugin && index >= 0 && index < plugin->count())
    return plugin;
  fprintf(stderr, "offload: there is no %s device %d\n", name, index);
  return NULL;
}

/* Tries the newest architecture first: a GPU may also accept code for an older one. */
static int load_kernels(const struct offload_plugin *plugin, int index) {
  char path[PATH_MAX];
  struct dirent **entries = NULL;
  int status = -1;
  beside_runtime(path, ".");
  for (int left = scandir(path, &entries, NULL, versionsort); left > 0; left--) {
    const char *name = entries[left - 1]->d_name;
    if (status != 0 && fnmatch(plugin->images, name, 0) == 0) {
      beside_runtime(path, name);
      status = plugin->load(index, path);
    }
    free(entries[left - 1]);
  }
  free(entries);
  return status;
}

static int report(const char *action, int status) {
  if (status != 0)
    fprintf(stderr, "offload: %s failed with code %d\n", action, status);
  return status;
}

int offload_device_count(const char *name) {
  const struct offload_plugin *plugin = load_plugin(name);
  return plugin ? plugin->count() : 0;
}

const char *offload_device_name(const char *name, int index) {
  const struct offload_plugin *plugin = plugin_with(name, index);
  return plugin ? plugin->name(index) : NULL;
}

offload_device *offload_open(const char *name, int index) {
  const struct offload_plugin *plugin = plugin_with(name, index);
  if (!plugin)
    return NULL;
  int status = load_kernels(plugin, index);
  if (status != 0) {
    fprintf(stderr, "offload: no %s suits %s (code %d)\n", plugin->images, plugin->name(index), status);
    return NULL;
  }
  offload_device *device = malloc(sizeof *device);
  if (device)
    *device = (offload_device){plugin, index};
  return device;
}

void offload_close(offload_device *device) { free(device); }

void *offload_alloc(offload_device *device, size_t size) {
  return device->plugin->alloc(device->index, size);
}

void offload_free(offload_device *device, void *memory) {
  device->plugin->free(device->index, memory);
}

int offload_copy_to(offload_device *device, void *to, const void *from, size_t size) {
  return report("a copy to the device", device->plugin->copy_to(device->index, to, from, size));
}

int offload_copy_from(offload_device *device, void *to, const void *from, size_t size) {
  return report("a copy from the device", device->plugin->copy_from(device->index, to, from, size));
}

int offload_launch(offload_device *device, const char *kernel, unsigned threads, void *argument) {
  return report(kernel, device->plugin->launch(device->index, kernel, threads, argument));
}
