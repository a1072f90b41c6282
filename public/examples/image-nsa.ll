; The coordinates arrive in the wrong order. gfx9 copies them into consecutive registers;
; the NSA encoding of later targets names each register where it is.
define amdgpu_ps <4 x float> @swizzled(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %w, float %u, float %v) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.lz.3d.v4f32.f32(i32 15, float %u, float %v, float %w, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}
