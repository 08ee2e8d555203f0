program solver
  use omp_lib
  implicit none
  integer :: i, round, total
  integer(omp_allocator_handle_kind) :: allocator
  type(omp_alloctrait) :: traits(1)

  total = 0
  call omp_set_num_threads(2)
  do round = 1, 3
    !$omp parallel do schedule(dynamic) reduction(+:total) ! @region
    do i = 1, 100
      total = total + i
    end do
  end do
  print '(i0)', total

#ifndef __flang__
  traits(1) = omp_alloctrait(omp_atk_alignment, 64)
  allocator = omp_init_allocator(omp_default_mem_space, 1, traits)
  call omp_set_default_allocator(allocator)
  print '(l1)', omp_get_default_allocator() == allocator
  call omp_set_default_allocator(omp_default_mem_alloc)
  call omp_destroy_allocator(allocator)
  call omp_set_num_teams(4)
  print '(i0, 1x, l1)', omp_get_max_teams(), omp_get_place_num_procs(0) > 0
#endif
end program
