! Named arrays, a mapper and device pointers, with known sizes.
module vectors
  implicit none
  type vector
    integer :: length
    real(8), allocatable :: values(:)
  end type
  !$omp declare mapper(whole: vector :: v) map(v, v%values)
end module

program constructs
  use iso_c_binding
  use vectors
  implicit none
  interface
    type(c_ptr) function omp_target_alloc(size, device) bind(c)
      import
      integer(c_size_t), value :: size
      integer(c_int), value :: device
    end function
  end interface
  integer, parameter :: n = 1000
  real(8) :: a(n), b(n)
  real(8), pointer :: view(:)
  type(vector) :: left
  type(c_ptr) :: raw
  real(8), allocatable :: c(:)
  integer :: round

  a = 1
  do round = 1, 3
    !$omp target map(to: a) map(from: b) ! @region
    b(1) = a(1) + round
    !$omp end target
  end do
  !$omp target enter data map(to: b) ! @enter

  allocate(left%values(n))
  left%values = 2
  !$omp target map(mapper(whole), tofrom: left) ! @mapper
  left%values(1) = 5
  !$omp end target

  raw = omp_target_alloc(8_c_size_t * n, 0) ! @alloc
  !$omp target is_device_ptr(raw) ! @pointer
  block
    real(8), pointer :: inside(:)
    call c_f_pointer(raw, inside, [n])
    inside(1) = 7
  end block
  !$omp end target
  call c_f_pointer(raw, view, [n])
  !$omp target has_device_addr(view) map(from: a) ! @address
  a(1) = view(1)
  !$omp end target

  allocate(c(n))
  c = 0
  !$omp target data map(tofrom: c) ! @data
  do round = 1, 3
    !$omp target ! @resident
    c(1) = c(1) + 1
    !$omp end target
  end do
  !$omp end target data
  print '(4i2)', int(b(1)), int(left%values(1)), int(a(1)), int(c(1))
end program
