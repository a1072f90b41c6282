; To free the accumulator of a multiply-add, the tuple that also reads it moves up. It must still become copies.
; OWN: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
define void @both(ptr addrspace(1) noalias %scaled, ptr addrspace(1) noalias %plain, <3 x float> %a, <3 x float> %b) {
  %difference = fsub <3 x float> %a, %b
  %fourfold = call <3 x float> @llvm.fma.v3f32(<3 x float> %difference, <3 x float> splat (float 3.0), <3 x float> %difference)
  store <3 x float> %fourfold, ptr addrspace(1) %scaled
  store <3 x float> %difference, ptr addrspace(1) %plain
  ret void
}
