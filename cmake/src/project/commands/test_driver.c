/* Written by offconf. Runs the test that its first argument names. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
@INCLUDES@
@DECLARATIONS@
static const struct {
  const char *name;
  int (*run)(int, char *[]);
} offconf_tests[] = {
@TABLE@  { 0, 0 }
};

static int offconf_starts_with(const char *text, const char *start) {
  while (*start && tolower((unsigned char)*text) == tolower((unsigned char)*start)) {
    ++text;
    ++start;
  }
  return !*start;
}

static int offconf_is_named(const char *name, const char *wanted, int is_part) {
  if (!is_part) {
    return strlen(name) == strlen(wanted) && offconf_starts_with(name, wanted);
  }
  while (*name && !offconf_starts_with(name, wanted)) {
    ++name;
  }
  return *name != 0;
}

/* With -A, every test runs but those that follow, and the output is TAP. */
static int offconf_run_all(int ac, char *av[]) {
  int count = (int)(sizeof offconf_tests / sizeof offconf_tests[0]) - 1, at, skipped;
  printf("TAP version 13\n1..%d\n", count);
  for (at = 0; at < count; ++at) {
    const char *name = offconf_tests[at].name;
    for (skipped = 2; skipped < ac && strcmp(av[skipped], name) != 0; ++skipped) {
    }
    if (skipped < ac) {
      printf("ok %d %s # SKIP\n", at + 1, name);
    } else {
      int failed = offconf_tests[at].run(ac, av) == -1;
      printf("%s %d %s\n", failed ? "not ok" : "ok", at + 1, name);
    }
  }
  printf("All tests finished.\n");
  return 0;
}

int main(int ac, char *av[]) {
  int at, is_part, result;
  @SETUP@
  if (ac > 1 && strcmp(av[1], "-A") == 0) {
    return offconf_run_all(ac, av);
  }
  if (ac > 1 && strcmp(av[1], "-N") == 0) {
    for (at = 0; offconf_tests[at].name; ++at) {
      printf("%s\n", offconf_tests[at].name);
    }
    return 0;
  }
  is_part = ac > 2 && strcmp(av[1], "-R") == 0;
  for (at = 0; ac > 1 && offconf_tests[at].name; ++at) {
    if (offconf_is_named(offconf_tests[at].name, av[1 + is_part], is_part)) {
      ac -= 1 + is_part;
      av += 1 + is_part;
      @BEFORE@
      result = offconf_tests[at].run(ac, av);
      @AFTER@
      return result;
    }
  }
  printf("Available tests:\n");
  for (at = 0; offconf_tests[at].name; ++at) {
    printf("%3d. %s\n", at, offconf_tests[at].name);
  }
  printf("Failed: %s is an invalid test name.\n", ac > 1 ? av[1] : "nothing");
  return -1;
}
