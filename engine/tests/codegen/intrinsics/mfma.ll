; Matrix products with register and inline accumulators.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define <4 x float> @from_zero(float %a, float %b) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %b, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  ret <4 x float> %d
}

define <4 x float> @broadcast(float %a, float %b, <4 x float> %c) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %b, <4 x float> %c, i32 1, i32 2, i32 3)
  ret <4 x float> %d
}

; A result of more than four registers overlaps its accumulator entirely or not at all.
define amdgpu_kernel void @shared_accumulator(ptr addrspace(1) %p, float %a, float %b) {
  %c = load <16 x float>, ptr addrspace(1) %p
  %d = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float %a, float %b, <16 x float> %c, i32 0, i32 0, i32 0)
  %e = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float %b, float %b, <16 x float> %d, i32 0, i32 0, i32 0)
  %x = extractelement <16 x float> %d, i32 15
  %y = extractelement <16 x float> %e, i32 0
  %sum = fadd float %x, %y
  store float %sum, ptr addrspace(1) %p
  ret void
}
