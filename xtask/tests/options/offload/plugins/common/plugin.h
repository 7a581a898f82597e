#define JOIN(a, b) a##b
#define ENTRY(name) __attribute__((visibility("default"))) int JOIN(tiny_init_, name)(void)

int common_init(double);
