! Fortran's compilers mangle names, and give many constructs a neighbour's line.
module work
  integer, volatile :: total = 0
contains
  subroutine add(n)
    integer :: n
    total = total + n
  end subroutine

  subroutine solve(n)
    integer :: n, i
    !$omp parallel ! @region
    !$omp do schedule(dynamic) ! @loop
    do i = 1, n
      !$omp critical ! @critical
      call add(i)
      !$omp end critical
      !$omp critical (other) ! @next_critical
      call add(2)
      !$omp end critical (other)
    end do
    !$omp barrier ! @barrier
    !$omp single ! @single
    do i = 1, n
      !$omp task ! @task
      call add(1)
      !$omp end task
    end do
    !$omp taskwait ! @taskwait
    !$omp taskgroup ! @taskgroup
    call add(3)
    !$omp end taskgroup
    !$omp end single
    !$omp barrier ! @second_barrier
    !$omp sections ! @sections
    !$omp section
    call add(4)
    !$omp section
    call add(5)
    !$omp end sections
    !$omp masked ! @masked
    call add(6)
    !$omp end masked
    !$omp do ordered schedule(dynamic) ! @ordered_loop
    do i = 1, n
      call add(7)
      !$omp ordered ! @ordered
      call add(8)
      !$omp end ordered
    end do
    call add(9)
    !$omp barrier ! @third_barrier
    call add(10)
    !$omp barrier ! @fourth_barrier
    call add(11)
    !$omp end parallel
  end subroutine
end module

subroutine outside
  use work
  !$omp parallel ! @outside
  !$omp critical ! @in_outside
  call add(1)
  !$omp end critical
  !$omp end parallel
end subroutine

program prog
  use work
  call solve(20 + command_argument_count())
  call outside
  !$omp parallel ! @main
  call add(1)
  !$omp end parallel
  !$omp parallel ! @second_main
  !$omp critical ! @in_main
  call add(2)
  !$omp end critical
  !$omp end parallel
  call inner
contains
  subroutine inner
    !$omp parallel ! @inner
    call add(1)
    !$omp end parallel
  end subroutine
end
