int tiny_registry(void) { return 0; }
int hidden_by_the_script(void) { return 0; }
