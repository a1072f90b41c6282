; For an infinity `minnum` gives its bound, and `v_fract_f32` a NaN. llc 22 uses the instruction in both functions.
; OWN: -mtriple=amdgcn -mcpu=gfx900
define float @any(float nofpclass(nan) %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %rest = fsub float %x, %whole
  %result = call float @llvm.minnum.f32(float %rest, float 0x3FEFFFFFE0000000)
  ret float %result
}

define float @finite(float nofpclass(nan inf) %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %rest = fsub float %x, %whole
  %result = call float @llvm.minnum.f32(float %rest, float 0x3FEFFFFFE0000000)
  ret float %result
}
