! Fortran binds <communication/abi.h> with bind(C).
!
!   gfortran hello.f90 $(pkg-config --libs communication) -o hello && mpirun -n 4 ./hello
program hello
    use, intrinsic :: iso_c_binding
    implicit none

    abstract interface
        integer(c_int64_t) function job_call(file, line) bind(C)
            import
            type(c_ptr), value :: file
            integer(c_int32_t), value :: line
        end function
        integer(c_int32_t) function job_question(file, line) bind(C)
            import
            type(c_ptr), value :: file
            integer(c_int32_t), value :: line
        end function
    end interface
    procedure(job_call), bind(C) :: communication_init, communication_finalize
    procedure(job_question), bind(C) :: communication_here, communication_num_locales

    interface
        type(c_ptr) function communication_alloc(count, size, memory, file, line) bind(C)
            import
            integer(c_size_t), value :: count, size
            integer(c_int32_t), value :: memory, line
            type(c_ptr), value :: file
        end function
        type(c_ptr) function communication_on(p, locale) bind(C)
            import
            type(c_ptr), value :: p
            integer(c_int32_t), value :: locale
        end function
        integer(c_int64_t) function communication_copy(dst, src, count, size, flags, file, line) bind(C)
            import
            type(c_ptr), value :: dst, src, file
            integer(c_size_t), value :: count, size
            integer(c_int32_t), value :: flags, line
        end function
        integer(c_int64_t) function communication_barrier(team, file, line) bind(C)
            import
            integer(c_int32_t), value :: team, line
            type(c_ptr), value :: file
        end function
    end interface

    integer(c_int32_t), parameter :: host = 0, team_all = 0
    integer(c_int32_t), target :: here
    integer(c_int32_t), pointer, volatile :: heard
    integer(c_int32_t) :: locales
    type(c_ptr) :: inbox, theirs

    ! The library prints the reason for any failure.
    if (communication_init(c_null_ptr, 0) /= 0) error stop
    here = communication_here(c_null_ptr, 0)
    locales = communication_num_locales(c_null_ptr, 0)
    inbox = communication_alloc(1_c_size_t, c_sizeof(here), host, c_null_ptr, 0)
    if (.not. c_associated(inbox)) error stop

    theirs = communication_on(inbox, mod(here + 1, locales))
    if (communication_copy(theirs, c_loc(here), 1_c_size_t, c_sizeof(here), 0, c_null_ptr, 0) /= 0) error stop
    if (communication_barrier(team_all, c_null_ptr, 0) /= 0) error stop
    call c_f_pointer(inbox, heard)
    print '(3(a, i0))', 'locale ', here, ' of ', locales, ' heard from locale ', heard
    if (communication_finalize(c_null_ptr, 0) /= 0) error stop
end program
