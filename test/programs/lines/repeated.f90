! gfortran moves a part of the loop's body out of the loop around it.
program repeated
  real(8) :: values(64) = 0
  integer, volatile :: n = 4, count = 3
  !$omp parallel
  do k = 1, count
    !$omp do schedule(dynamic) ! @loop
    do i = 1, n
      values(i) = values(i) + 1
    end do
  end do
  !$omp end parallel
  if (values(1) < 0) stop 1
end
