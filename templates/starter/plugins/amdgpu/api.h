/* The part of HSA that the plugin uses, for builds without hsa.h. */
#include <stddef.h>
#include <stdint.h>

typedef int hsa_status_t;
typedef struct { uint64_t handle; } hsa_agent_t;
typedef struct { uint64_t handle; } hsa_region_t;
typedef struct { uint64_t handle; } hsa_signal_t;
typedef struct { uint64_t handle; } hsa_code_object_reader_t;
typedef struct { uint64_t handle; } hsa_executable_t;
typedef struct { uint64_t handle; } hsa_executable_symbol_t;

typedef struct {
  uint32_t type, features;
  void *base_address;
  hsa_signal_t doorbell_signal;
  uint32_t size, unused;
  uint64_t id;
} hsa_queue_t;

typedef struct {
  uint16_t header, setup;
  uint16_t workgroup_size_x, workgroup_size_y, workgroup_size_z, unused;
  uint32_t grid_size_x, grid_size_y, grid_size_z;
  uint32_t private_segment_size, group_segment_size;
  uint64_t kernel_object;
  void *kernarg_address;
  uint64_t also_unused;
  hsa_signal_t completion_signal;
} hsa_kernel_dispatch_packet_t;

enum {
  HSA_STATUS_SUCCESS = 0,
  HSA_AGENT_INFO_NAME = 0,
  HSA_AGENT_INFO_PROFILE = 4,
  HSA_AGENT_INFO_DEVICE = 17,
  HSA_DEVICE_TYPE_GPU = 1,
  HSA_REGION_INFO_SEGMENT = 0,
  HSA_REGION_INFO_GLOBAL_FLAGS = 1,
  HSA_REGION_SEGMENT_GLOBAL = 0,
  HSA_REGION_GLOBAL_FLAG_KERNARG = 1,
  HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED = 4,
  HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT = 0,
  HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE = 11,
  HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE = 13,
  HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE = 14,
  HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT = 22,
  HSA_QUEUE_TYPE_MULTI = 0,
  HSA_PACKET_TYPE_KERNEL_DISPATCH = 2,
  HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE = 9,
  HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE = 11,
  HSA_FENCE_SCOPE_SYSTEM = 2,
  HSA_SIGNAL_CONDITION_LT = 2,
  HSA_WAIT_STATE_BLOCKED = 0,
};

#define HSA_FUNCTIONS(X)                                                                           \
  X(int, hsa_init, (void), ())                                                                     \
  X(int, hsa_iterate_agents, (int (*a)(hsa_agent_t, void *), void *b), (a, b))                     \
  X(int, hsa_agent_get_info, (hsa_agent_t a, int b, void *c), (a, b, c))                           \
  X(int, hsa_agent_iterate_regions, (hsa_agent_t a, int (*b)(hsa_region_t, void *), void *c),      \
    (a, b, c))                                                                                     \
  X(int, hsa_region_get_info, (hsa_region_t a, int b, void *c), (a, b, c))                         \
  X(int, hsa_memory_allocate, (hsa_region_t a, size_t b, void **c), (a, b, c))                     \
  X(int, hsa_memory_free, (void *a), (a))                                                          \
  X(int, hsa_memory_copy, (void *a, const void *b, size_t c), (a, b, c))                           \
  X(int, hsa_code_object_reader_create_from_file, (int a, hsa_code_object_reader_t *b), (a, b))    \
  X(int, hsa_executable_create_alt, (int a, int b, const char *c, hsa_executable_t *d),            \
    (a, b, c, d))                                                                                  \
  X(int, hsa_executable_load_agent_code_object,                                                    \
    (hsa_executable_t a, hsa_agent_t b, hsa_code_object_reader_t c, const char *d, void *e),       \
    (a, b, c, d, e))                                                                               \
  X(int, hsa_executable_freeze, (hsa_executable_t a, const char *b), (a, b))                       \
  X(int, hsa_executable_get_symbol_by_name,                                                        \
    (hsa_executable_t a, const char *b, const hsa_agent_t *c, hsa_executable_symbol_t *d),         \
    (a, b, c, d))                                                                                  \
  X(int, hsa_executable_symbol_get_info, (hsa_executable_symbol_t a, int b, void *c), (a, b, c))   \
  X(int, hsa_queue_create,                                                                         \
    (hsa_agent_t a, uint32_t b, uint32_t c, void *d, void *e, uint32_t f, uint32_t g,              \
     hsa_queue_t **h),                                                                             \
    (a, b, c, d, e, f, g, h))                                                                      \
  X(uint64_t, hsa_queue_add_write_index_relaxed, (const hsa_queue_t *a, uint64_t b), (a, b))       \
  X(int, hsa_signal_create, (int64_t a, uint32_t b, const hsa_agent_t *c, hsa_signal_t *d),        \
    (a, b, c, d))                                                                                  \
  X(int, hsa_signal_destroy, (hsa_signal_t a), (a))                                                \
  X(int64_t, hsa_signal_wait_scacquire, (hsa_signal_t a, int b, int64_t c, uint64_t d, int e),     \
    (a, b, c, d, e))

#define DECLARE(result, name, parameters, arguments) result name parameters;
HSA_FUNCTIONS(DECLARE)
void hsa_signal_store_screlease(hsa_signal_t signal, int64_t value);
