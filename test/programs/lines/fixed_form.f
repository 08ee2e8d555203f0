c Column 6 continues a directive.
      program fixed
      real*8 y(1000), s
      integer i
      y = 1
      s = 0
c$omp parallel do ! @combined
c$omp& schedule(dynamic)
c A comment can stand between continued lines.
c$omp& private(i)
      do 10 i = 1, 1000
        y(i) = y(i) + i
 10   continue
!$omp parallel ! @region
!$omp+ shared(y)
      if (s .lt. 0) stop 2
!$omp do ! @loop
!$omp+ schedule(dynamic) reduction(+:s)
      do i = 1, 1000
        s = s + y(i)
      end do
!$omp end parallel
*$omp parallel ! @split
*$omp1 do schedule(dynamic)
*$omp2private(i)
      do i = 1, int(y(1))
        y(i + 1) = s
      end do
      if (y(2) .lt. 0) stop 1
      end
