; gfx12 counts samples and loads apart, and has an instruction for minimum.
; Hover over a marked line to see why the targets differ.
define amdgpu_ps float @shade(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v, ptr addrspace(1) %limits) {
  %texel = call float @llvm.amdgcn.image.sample.lz.2d.f32.f32(i32 1, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %limit = load float, ptr addrspace(1) %limits
  %bright = fmul float %texel, 4.0
  %clamped = call float @llvm.minimum.f32(float %bright, float %limit)
  ret float %clamped
}
