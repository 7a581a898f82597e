/* Lists tests as GoogleTest does.
TEST(A, b)
TEST_F(A, DISABLED_c)
TEST_P(P, d)
TYPED_TEST(T, e)
TYPED_TEST_P(TP, f)
TEST(
  Two,
  lines)
*/
#include <stdio.h>

int main(void) {
  puts("Running main() from x\nA.\n  b\n  DISABLED_c\nI/P.\n  d/0  # GetParam() = 5\n"
       "  d/named  # GetParam() = \"x y\"\nT/0.  # TypeParam = int\n  e\n"
       "X/TP/1.  # TypeParam = float\n  f\nDISABLED_S.\n  g");
}
