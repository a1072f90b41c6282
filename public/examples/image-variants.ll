; Sampling and gathering. From gfx10 the dimension is an operand; before that, arrays and cubes set "da".
define amdgpu_ps <4 x float> @cube_with_lod(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v, float %face, float %lod) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.l.cube.v4f32.f32(i32 15, float %u, float %v, float %face, float %lod, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}

define amdgpu_ps <4 x float> @shadow_gather(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %depth, float %u, float %v) {
  %taps = call <4 x float> @llvm.amdgcn.image.gather4.c.lz.2d.v4f32.f32(i32 1, float %depth, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %taps
}

define amdgpu_ps <4 x float> @gradients(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %dudx, float %dudy, float %u) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.d.1d.v4f32.f32.f32(i32 15, float %dudx, float %dudy, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}
