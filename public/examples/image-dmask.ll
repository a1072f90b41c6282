; The IR asks for four channels and uses two, so dmask shrinks from 0xf to 0xa.
define amdgpu_ps float @green_times_alpha(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %green = extractelement <4 x float> %texel, i32 1
  %alpha = extractelement <4 x float> %texel, i32 3
  %product = fmul float %green, %alpha
  ret float %product
}
