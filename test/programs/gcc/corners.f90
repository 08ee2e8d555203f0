program corners
  use omp_lib
  integer(omp_nest_lock_kind) :: lock
  integer :: own, other, length
  character(4) :: short

  call omp_init_nest_lock(lock)
  call omp_set_nest_lock(lock)
  own = omp_test_nest_lock(lock)
  !$omp parallel
  !$omp master
  other = omp_test_nest_lock(lock)
  !$omp end master
  !$omp end parallel
  call omp_unset_nest_lock(lock)
  call omp_unset_nest_lock(lock)
  print '(i0, 1x, i0)', own, other

  call omp_set_affinity_format('abcdefgh')
  short = '....'
  length = omp_get_affinity_format(short)
  print '(i0, 1x, a)', length, short
  length = omp_capture_affinity(short, 'uvwxyz')
  print '(i0, 1x, a)', length, short
end program
