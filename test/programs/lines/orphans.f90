! gfortran inlines the helpers, and gives a loop's own code no line.
module helpers
contains
  subroutine bump(value)
    real(8) :: value
    value = value * 3 + 1
  end subroutine

  subroutine orphan(n, y)
    integer :: n, i
    real(8) :: y(n)
    !$omp do schedule(guided) ! @orphaned
    do i = 1, n
      y(i) = y(i) + 1
    end do
  end subroutine
end module

program orphans
  use helpers
  real(8) :: y(1000)
  integer :: i
  y = 2
  !$omp parallel & ! @region
  ! A comment can stand between continued lines.
  !$omp & shared(y) & ! and after one
  !$omp private(i)
  call orphan(1000, y) ! @call
  !$omp do schedule(dynamic) ! @first
  do i = 1, 10
    call bump(y(i)) ! @in_first
  end do
  !$omp do schedule(dynamic) ! @second
  do i = 1, 20
    call bump(y(i)) ! @in_second
  end do
  !$omp end parallel
  !$omp parallel & ! @combined
  !$omp do schedule(dynamic) &
  !$omp shared(y)
  do i = 1, int(y(1))
    call bump(y(i)) ! @in_combined
  end do
  if (sum(y) < 0) stop 1
end
