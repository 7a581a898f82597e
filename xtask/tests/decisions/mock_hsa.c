/* A libhsa-runtime64.so.1 with a CPU and one GPU, whose name is MOCK_GFX. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int hsa_init(void) { return getenv("MOCK_GFX") ? 0 : 0x1008; }

int hsa_iterate_agents(int (*visit)(uint64_t, void *), void *data) {
  return visit(0, data) || visit(1, data);
}

int hsa_agent_get_info(uint64_t agent, int key, void *value) {
  switch (key) {
  case 0: snprintf(value, 64, "%s", agent ? getenv("MOCK_GFX") : "a CPU"); return 0;
  case 17: *(int *)value = agent; return 0;
  case 19: *(uint64_t *)value = agent; return 0;
  default: return 0x1001;
  }
}

int hsa_isa_get_info_alt(uint64_t isa, int key, void *value) {
  sprintf(value, "amdgcn-amd-amdhsa--%s:sramecc+:xnack-", getenv("MOCK_GFX"));
  return isa != 1 || key != 1;
}
