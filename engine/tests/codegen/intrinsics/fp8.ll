; Conversions select a byte or a half of their register.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200

define float @widen(i32 %bytes) {
  %x = call float @llvm.amdgcn.cvt.f32.fp8(i32 %bytes, i32 2)
  ret float %x
}

define i32 @narrow(float %a, float %b, i32 %old) {
  %x = call i32 @llvm.amdgcn.cvt.pk.bf8.f32(float %a, float %b, i32 %old, i1 true)
  ret i32 %x
}
