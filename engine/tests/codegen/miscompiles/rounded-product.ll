; llc 22 makes this a multiply-add with +0, which turns a product of -0 into +0.
; OWN: -mtriple=amdgcn -mcpu=gfx90a
; OWN: -mtriple=amdgcn -mcpu=gfx1100
define half @product(float %a, float %b) {
  %whole = call float @llvm.trunc.f32(float %a)
  %product = fmul float %whole, %b
  %result = fptrunc float %product to half
  ret half %result
}
