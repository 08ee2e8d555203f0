program regions
  use ompscope
  implicit none
  character(len=20) :: padded = "padded"
  integer :: step

  do step = 1, 3
    call ompscope_begin("outer") ! @outer
    !$omp parallel num_threads(2)
    call ompscope_begin(padded) ! @inner
    call ompscope_end()
    !$omp end parallel
    call ompscope_end()
  end do
  print "(a)", "done"
end program
