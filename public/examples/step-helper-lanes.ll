; The sample needs %u2 from all four lanes of each quad. Step through the
; Run view: s_wqm switches the missing lanes on as helpers, and they go
; off again, since they must not store.
define amdgpu_ps void @helpers(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(8) inreg %out, float %u) {
  %u2 = fmul float %u, 2.0
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u2, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %offset = shl i32 %lane, 2
  call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float %texel, ptr addrspace(8) %out, i32 %offset, i32 0, i32 0)
  ret void
}
