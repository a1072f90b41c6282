; One 16 x 16 x 16 product of halves, written for each kind of matrix unit. CDNA has MFMA, and RDNA has
; WMMA. Each pane compiles the kernel that its target can run, and names the feature that the other needs.
define amdgpu_kernel void @mfma(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr inbounds <4 x half>, ptr addrspace(1) %a, i32 %lane
  %pb = getelementptr inbounds <4 x half>, ptr addrspace(1) %b, i32 %lane
  %pc = getelementptr inbounds <4 x float>, ptr addrspace(1) %c, i32 %lane
  %va = load <4 x half>, ptr addrspace(1) %pa
  %vb = load <4 x half>, ptr addrspace(1) %pb
  %vc = load <4 x float>, ptr addrspace(1) %pc
  %vd = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %va, <4 x half> %vb, <4 x float> %vc, i32 0, i32 0, i32 0)
  store <4 x float> %vd, ptr addrspace(1) %pc
  ret void
}

define amdgpu_kernel void @wmma(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr inbounds <16 x half>, ptr addrspace(1) %a, i32 %lane
  %pb = getelementptr inbounds <16 x half>, ptr addrspace(1) %b, i32 %lane
  %pc = getelementptr inbounds <8 x float>, ptr addrspace(1) %c, i32 %lane
  %va = load <16 x half>, ptr addrspace(1) %pa
  %vb = load <16 x half>, ptr addrspace(1) %pb
  %vc = load <8 x float>, ptr addrspace(1) %pc
  %vd = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %va, <16 x half> %vb, <8 x float> %vc)
  store <8 x float> %vd, ptr addrspace(1) %pc
  ret void
}
