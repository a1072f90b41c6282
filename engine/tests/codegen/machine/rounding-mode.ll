; The rounding mode is set before a conversion that names one, and back after it.
; LLC: -mtriple=amdgcn -mcpu=gfx900
; LLC: -mtriple=amdgcn -mcpu=gfx1030

define amdgpu_ps half @up_then_nearest(float %a, half %b) {
  %up = call half @llvm.fptrunc.round.f16.f32(float %a, metadata !"round.upward")
  %sum = fadd half %up, %b
  ret half %sum
}
