/* AMD GPUs through HSA. The kernels are a code object for the exact architecture. */
#include "plugin.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#ifdef OFFCONF_DLOPEN
#include "api.h"
#else
/* Older releases of hsa.h know the byte order of x86 only. */
#if !defined(__x86_64__) && !defined(LITTLEENDIAN_CPU) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define LITTLEENDIAN_CPU
#endif
#include <hsa.h>
#endif

enum { QUEUE_PACKETS = 64 };

static struct device {
  hsa_agent_t agent;
  hsa_region_t memory, arguments;
  hsa_executable_t kernels;
  hsa_queue_t *queue;
  char name[64];
} devices[MOST_DEVICES];
static int found;

static hsa_status_t add_region(hsa_region_t region, void *data) {
  struct device *device = data;
  uint32_t segment, flags;
  TRY(hsa_region_get_info(region, HSA_REGION_INFO_SEGMENT, &segment));
  if (segment != HSA_REGION_SEGMENT_GLOBAL)
    return HSA_STATUS_SUCCESS;
  TRY(hsa_region_get_info(region, HSA_REGION_INFO_GLOBAL_FLAGS, &flags));
  if (flags & HSA_REGION_GLOBAL_FLAG_KERNARG)
    device->arguments = region;
  if (flags & HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED && !device->memory.handle)
    device->memory = region;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *unused) {
  (void)unused;
  uint32_t type;
  TRY(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
  if (type != HSA_DEVICE_TYPE_GPU || found == MOST_DEVICES)
    return HSA_STATUS_SUCCESS;
  struct device *device = &devices[found];
  device->agent = agent;
  TRY(hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, device->name));
  TRY(hsa_agent_iterate_regions(agent, add_region, device));
  /* An APU may have no memory of its own. */
  if (!device->memory.handle)
    device->memory = device->arguments;
  found++;
  return HSA_STATUS_SUCCESS;
}

static int count(void) {
  if (found == 0 && hsa_init() == HSA_STATUS_SUCCESS)
    hsa_iterate_agents(add_agent, NULL);
  return found;
}

static const char *name(int device) { return devices[device].name; }

static int load(int index, const char *path) {
  struct device *device = &devices[index];
  hsa_code_object_reader_t reader;
  uint32_t profile;
  /* The file and its reader must outlive the executable, which lasts as long as the process. */
  TRY(hsa_code_object_reader_create_from_file(open(path, O_RDONLY | O_CLOEXEC), &reader));
  TRY(hsa_agent_get_info(device->agent, HSA_AGENT_INFO_PROFILE, &profile));
  TRY(hsa_executable_create_alt(profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                &device->kernels));
  TRY(hsa_executable_load_agent_code_object(device->kernels, device->agent, reader, NULL, NULL));
  TRY(hsa_executable_freeze(device->kernels, NULL));
  return hsa_queue_create(device->agent, QUEUE_PACKETS, HSA_QUEUE_TYPE_MULTI, NULL, NULL,
                          UINT32_MAX, UINT32_MAX, &device->queue);
}

static void *alloc(int device, size_t size) {
  void *memory;
  return hsa_memory_allocate(devices[device].memory, size, &memory) == 0 ? memory : NULL;
}

static void release(int device, void *memory) {
  (void)device;
  hsa_memory_free(memory);
}

static int copy(int device, void *to, const void *from, size_t size) {
  (void)device;
  return hsa_memory_copy(to, from, size);
}

/* Fills in what the code object says about a kernel, and makes room for its arguments. */
static int prepare(struct device *device, const char *kernel, void *argument,
                   hsa_kernel_dispatch_packet_t *packet) {
  char descriptor[256];
  hsa_executable_symbol_t symbol;
  uint32_t size;
  snprintf(descriptor, sizeof descriptor, "%s.kd", kernel);
  TRY(hsa_executable_get_symbol_by_name(device->kernels, descriptor, &device->agent, &symbol));
#define GET(what, into) TRY(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_##what, into))
  GET(KERNEL_OBJECT, &packet->kernel_object);
  GET(KERNEL_GROUP_SEGMENT_SIZE, &packet->group_segment_size);
  GET(KERNEL_PRIVATE_SEGMENT_SIZE, &packet->private_segment_size);
  GET(KERNEL_KERNARG_SEGMENT_SIZE, &size);
  TRY(hsa_memory_allocate(device->arguments, size, &packet->kernarg_address));
  memset(packet->kernarg_address, 0, size);
  memcpy(packet->kernarg_address, &argument, sizeof argument);
  return hsa_signal_create(1, 0, NULL, &packet->completion_signal);
}

static int launch(int index, const char *kernel, unsigned threads, void *argument) {
  hsa_kernel_dispatch_packet_t packet = {
      .setup = 1,
      .workgroup_size_x = threads, .workgroup_size_y = 1, .workgroup_size_z = 1,
      .grid_size_x = threads, .grid_size_y = 1, .grid_size_z = 1};
  TRY(prepare(&devices[index], kernel, argument, &packet));

  /* The GPU may take the packet as soon as its header is valid, so the header goes last. */
  hsa_queue_t *queue = devices[index].queue;
  uint64_t position = hsa_queue_add_write_index_relaxed(queue, 1);
  hsa_kernel_dispatch_packet_t *slot = queue->base_address;
  slot += position % queue->size;
  memcpy(&slot->setup, &packet.setup, sizeof packet - sizeof packet.header);
  uint16_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                    HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                    HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  __atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
  hsa_signal_store_screlease(queue->doorbell_signal, position);

  while (hsa_signal_wait_scacquire(packet.completion_signal, HSA_SIGNAL_CONDITION_LT, 1,
                                   UINT64_MAX, HSA_WAIT_STATE_BLOCKED) >= 1)
    continue;
  hsa_memory_free(packet.kernarg_address);
  return hsa_signal_destroy(packet.completion_signal);
}

const struct offload_plugin offload_plugin = {
    "libkernels-gfx*.hsaco", count, name, load, alloc, release, copy, copy, launch};
