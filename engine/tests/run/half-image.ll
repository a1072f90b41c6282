; gfx1030
define amdgpu_ps <2 x half> @f(<8 x i32> inreg %image, ptr addrspace(1) %out, i16 %x, i16 %y, i16 %z) {
  %both = call { <2 x half>, i32 } @llvm.amdgcn.image.load.3d(i32 3, i16 %x, i16 %y, i16 %z, <8 x i32> %image, i32 1, i32 0)
  %texel = extractvalue { <2 x half>, i32 } %both, 0
  %status = extractvalue { <2 x half>, i32 } %both, 1
  store i32 %status, ptr addrspace(1) %out
  ret <2 x half> %texel
}
