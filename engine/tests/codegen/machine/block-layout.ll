; The short joins of a divergent if-else are copied into its sides.
; LLC: -mtriple=amdgcn -mcpu=gfx900
; LLC: -mtriple=amdgcn -mcpu=gfx1030

define amdgpu_ps float @two_sides(i32 %selector, float %x) {
  %is_small = icmp ult i32 %selector, 9
  br i1 %is_small, label %small, label %large
small:
  %square = fmul float %x, %x
  br label %join
large:
  %more = fadd float %x, 5.0
  br label %join
join:
  %result = phi float [ %square, %small ], [ %more, %large ]
  ret float %result
}
