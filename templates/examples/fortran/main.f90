! Integrates the sine from 0 to pi, and checks the result.
program integrate
  use kinds, only: dp
  use quadrature, only: trapezoid
  implicit none
  integer, parameter :: steps = 1000
  real(dp), parameter :: step = acos(-1.0_dp) / steps
  real(dp) :: area
  integer :: i

  area = trapezoid([(sin(i * step), i = 0, steps)], step)
  print '(a, f7.5)', 'the integral is ', area
  if (abs(area - 2) > 1e-5_dp) error stop 'it should be 2'
end program integrate
