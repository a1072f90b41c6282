; Constant offsets fold into buffer instructions, and the policy is spelled for each generation.
; LLC: -mtriple=amdgcn-amd-amdpal -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200

define amdgpu_ps <2 x float> @raw(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %at = add nuw i32 %offset, 24
  %pair = call <2 x float> @llvm.amdgcn.raw.ptr.buffer.load.v2f32(ptr addrspace(8) %buffer, i32 %at, i32 0, i32 1)
  ret <2 x float> %pair
}

define amdgpu_ps void @indexed(<4 x i32> inreg %buffer, i32 %index, i32 %x) {
  %old = call i32 @llvm.amdgcn.struct.buffer.atomic.add.i32(i32 %x, <4 x i32> %buffer, i32 %index, i32 0, i32 0, i32 0)
  ret void
}
