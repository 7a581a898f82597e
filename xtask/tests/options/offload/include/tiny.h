#ifdef __cplusplus
extern "C"
#endif
const char *tiny_describe(void);
