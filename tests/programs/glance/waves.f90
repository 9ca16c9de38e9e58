! Spends its time in the maths library, on behalf of one parallel loop.
module waves
   implicit none
contains
   subroutine advance(height)
      real(8), intent(inout) :: height(:)
      integer :: i
      !$omp parallel do
      do i = 1, size(height)
         height(i) = height(i)**0.7d0 + tan(height(i))/9
      end do
   end subroutine
end module

program sea
   use waves
   implicit none
   real(8), allocatable :: height(:)
   integer :: step
   allocate (height(1000000), source=0.5d0)
   do step = 1, 8
      call advance(height)
   end do
   print *, sum(height)
end program
