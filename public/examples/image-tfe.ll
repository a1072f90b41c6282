; With TFE (1) or LWE (2) a sample returns a status too, and may leave its result unwritten.
; The registers are therefore zeroed first.
define amdgpu_ps <4 x float> @sparse(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(1) inreg %residency, float %u) {
  %result = call { <4 x float>, i32 } @llvm.amdgcn.image.sample.1d.v4f32i32.f32(i32 15, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 1, i32 0)
  %texel = extractvalue { <4 x float>, i32 } %result, 0
  %status = extractvalue { <4 x float>, i32 } %result, 1
  store i32 %status, ptr addrspace(1) %residency
  ret <4 x float> %texel
}
