module shapes
  implicit none
  private
  public :: holder
contains
  real function leaf(x)
    real, intent(in) :: x
    leaf = x * x / (x + 3) ! in-leaf
  end function

  real function holder(x)
    real, intent(in) :: x
    holder = leaf(x) + 5 ! calls-leaf
  end function
end module

program chain
  use shapes
  print *, holder(real(command_argument_count()))
end program
