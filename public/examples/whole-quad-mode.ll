; A sample without a level of detail takes derivatives from the neighbouring lanes, so they are
; switched on (s_wqm) while its coordinates are computed. The mask is as wide as the wave.
define amdgpu_ps <4 x float> @tiled(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v) {
  %u4 = fmul float %u, 4.0
  %v4 = fmul float %v, 4.0
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u4, float %v4, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}
