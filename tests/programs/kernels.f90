! A loop whose work for each element is easy to count. It is compiled and never run.
subroutine triad(n, a, b, c, s)
    implicit none
    integer(8), value :: n
    real(8), value :: s
    real(8) :: a(n), b(n), c(n)
    a = b + s * c
end subroutine
