const char *const description = DESCRIPTION;
