; gfx1100
define amdgpu_cs void @f(i32 %node, float %extent, <3 x float> %origin, <3 x half> %way, <3 x half> %inverse, <4 x i32> inreg %tree, ptr addrspace(1) %out) {
  %hits = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray(i32 %node, float %extent, <3 x float> %origin, <3 x half> %way, <3 x half> %inverse, <4 x i32> %tree)
  store <4 x i32> %hits, ptr addrspace(1) %out
  ret void
}
