; A descriptor must be in scalar registers, but %sampler may differ from lane to lane. A loop serves
; one distinct value at a time. Mark %sampler "inreg" and the loop goes away.
define amdgpu_ps <4 x float> @divergent_sampler(<8 x i32> inreg %image, <4 x i32> %sampler, float %u, float %v) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}
