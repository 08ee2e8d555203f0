! gfortran's static loops begin without a call, and a body of nothing but tasks has no lines.
program steps
  real(8) :: now(64) = 0, next(64) = 0
  integer, volatile :: n = 32, count = 3
  integer :: step, i
  !$omp parallel private(step) ! @region
  do step = 1, count
    !$omp do ! @first
    rows: do i = 2, n
      next(i) = now(i - 1) + now(i + 1)
    end do rows
    !$omp single ! @single
    now(1) = now(1) + next(2)
    !$omp end single
    !$omp do ! @second
    do 10 i = 2, n
      now(i) = next(i) / 2
10  continue
    !$omp single ! @creator
    !$omp taskgroup ! @group
    !$omp task ! @task
    now(1) = now(1) + 1
    !$omp end task
    !$omp end taskgroup
    !$omp end single
    !$omp do
    do i = 2, n
      next(i) = now(i) * now(i) + now(i - 1) / (now(i + 1) + 1)
    enddo
    !$omp end do nowait
    !$omp do ! @after_nowait
    do i = 2, n
      next(i) = next(i) + 1
    end do
    !$omp do
    do i = 2, n
      now(i) = next(i)
    end do
    !$omp end do nowait
    !$omp barrier ! @barrier
  end do
  !$omp end parallel
end
