; A pixel shader fetches its image and sampler from a table, by an index that is the same for the whole
; draw. The descriptors come by scalar loads, and the sample runs in whole quad mode.
define amdgpu_ps void @bindless(ptr addrspace(4) inreg %table, i32 inreg %material, float %u, float %v) {
  ; An entry has 64 bytes: an image, a sampler and a tint.
  %offset = shl i32 %material, 6
  %wide = zext i32 %offset to i64
  %entry = getelementptr inbounds i8, ptr addrspace(4) %table, i64 %wide
  %sampler.at = getelementptr inbounds i8, ptr addrspace(4) %entry, i64 32
  %tint.at = getelementptr inbounds i8, ptr addrspace(4) %entry, i64 48
  %image = load <8 x i32>, ptr addrspace(4) %entry, align 32
  %sampler = load <4 x i32>, ptr addrspace(4) %sampler.at, align 16
  %tint = load <4 x float>, ptr addrspace(4) %tint.at, align 16

  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %colour = fmul <4 x float> %texel, %tint
  %r = extractelement <4 x float> %colour, i32 0
  %g = extractelement <4 x float> %colour, i32 1
  %b = extractelement <4 x float> %colour, i32 2
  %a = extractelement <4 x float> %colour, i32 3
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %r, float %g, float %b, float %a, i1 true, i1 true)
  ret void
}
