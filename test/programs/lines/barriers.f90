! flang leaves both barriers with the line of the loop.
program barriers
  integer, volatile :: count = 3, value
  !$omp parallel
  do k = 1, count
    !$omp barrier ! @inside
    value = 1
  end do
  !$omp barrier ! @after
  value = 2
  !$omp end parallel
end
