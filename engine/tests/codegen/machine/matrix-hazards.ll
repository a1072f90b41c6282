; The result of a matrix product may not be touched until its passes are done.
; LLC: -mtriple=amdgcn -mcpu=gfx908
; LLC: -mtriple=amdgcn -mcpu=gfx90a
; LLC: -mtriple=amdgcn -mcpu=gfx942

define <4 x float> @twice(float %a, float %b, <4 x float> %c) {
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %b, <4 x float> %c, i32 0, i32 0, i32 0)
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %b, float %a, <4 x float> %first, i32 0, i32 0, i32 0)
  ret <4 x float> %second
}
