module quadrature
  use kinds, only: dp
  implicit none

contains

  ! The integral of a function from its values at evenly spaced points.
  pure real(dp) function trapezoid(values, step)
    real(dp), intent(in) :: values(:), step

    trapezoid = step * (sum(values) - (values(1) + values(size(values))) / 2)
  end function trapezoid
end module quadrature
