; The same two policy bits are glc and slc up to gfx11, and a temporal hint on gfx12.
; The i1 asks for unnormalized coordinates.
define amdgpu_ps <4 x float> @streaming(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(i32 15, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 true, i32 0, i32 3)
  ret <4 x float> %texel
}
