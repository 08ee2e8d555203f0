! Names parts of a Fortran program for ompscope. Compile this file with the program; there is
! nothing to link.
!
!     use ompscope
!     call ompscope_begin("solve")
!     ...
!     call ompscope_end()
module ompscope
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: ompscope_begin, ompscope_end

  abstract interface
    subroutine begin_region(name)
      character(len=*), intent(in) :: name
    end subroutine

    subroutine end_region()
    end subroutine

    integer(c_int) function start_runtime() bind(c)
      import :: c_int
    end function

    integer(c_int) function control_tool(command, modifier, table) bind(c)
      import :: c_int, c_funptr
      integer(c_int), value :: command, modifier
      type(c_funptr), intent(inout) :: table(3)
    end function
  end interface

  interface
    type(c_funptr) function dlsym(handle, name) bind(c)
      import :: c_ptr, c_funptr, c_char
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

  ! Before Fortran 2018, c_f_procpointer takes only procedures that are bind(c).
  type begin_entry
    procedure(begin_region), pointer, nopass :: run => null()
  end type

  type end_entry
    procedure(end_region), pointer, nopass :: run => null()
  end type

  ! Pointers, so that the program calls the tool itself, which then knows the line.
  procedure(begin_region), pointer :: ompscope_begin => first_begin
  procedure(end_region), pointer :: ompscope_end => end_nothing

  ! As in ompscope.h.
  integer(c_int), parameter :: connect = 1869443187, table_version = 1

contains

  recursive subroutine first_begin(name)
    character(len=*), intent(in) :: name
    type(c_funptr) :: table(3)
    type(begin_entry) :: begin
    type(end_entry) :: finish

    call ask_tool(table)
    if (.not. c_associated(table(1))) then
      ompscope_begin => begin_nothing
      return
    end if
    finish = transfer(table(2), finish)
    ompscope_end => finish%run
    begin = transfer(table(3), begin)
    call begin%run(name)
    begin = transfer(table(1), begin)
    ompscope_begin => begin%run
  end subroutine

  recursive subroutine ask_tool(table)
    type(c_funptr), intent(out) :: table(3)
    type(c_funptr) :: address
    procedure(start_runtime), pointer :: start
    procedure(control_tool), pointer :: control
    integer :: status

    table = c_null_funptr
    call get_environment_variable("OMP_TOOL_LIBRARIES", status=status)
    if (status /= 0) return
    address = dlsym(c_null_ptr, "omp_control_tool" // c_null_char)
    if (.not. c_associated(address)) return
    call c_f_procpointer(address, control)
    call c_f_procpointer(dlsym(c_null_ptr, "omp_get_max_threads" // c_null_char), start)
    ! Until it has started, libomp answers that there is no tool.
    if (start() > 0) status = control(connect, table_version, table)
  end subroutine

  recursive subroutine begin_nothing(name)
    character(len=*), intent(in) :: name
    if (len(name) < 0) continue
  end subroutine

  recursive subroutine end_nothing()
  end subroutine
end module
