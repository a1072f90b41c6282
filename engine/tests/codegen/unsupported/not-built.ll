; llc 22 compiles these, and Wavebolt does not.
; REFUSED: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 => not built yet: the amdgpu_gfx_whole_wave calling convention
; REFUSED: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 => not built yet: a chain call that changes the number of VGPRs
; REFUSED: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 => not built yet: this use of a buffer fat pointer
; REFUSED: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 => 'callbr' is not supported
; REFUSED: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 => is not among the intrinsics that Wavebolt knows for AMDGPU

define amdgpu_gfx_whole_wave i32 @whole_wave(i1 %active, i32 %x) {
  ret i32 %x
}

define amdgpu_cs_chain void @resizing(ptr inreg %next, i32 inreg %s, i32 %v) {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 -1, i32 inreg %s, i32 %v, i32 1, i32 inreg 32, i32 inreg -1, ptr %next)
  unreachable
}

define void @fat_vector(<4 x ptr addrspace(7)> %p, ptr %out) {
  %q = getelementptr i32, <4 x ptr addrspace(7)> %p, i32 1
  store <4 x ptr addrspace(7)> %q, ptr %out
  ret void
}

define void @assembly_goto() {
  callbr void asm "", ""() to label %next []

next:
  ret void
}

define <4 x i32> @predicated(<4 x i32> %a, <4 x i1> %mask) {
  %x = call <4 x i32> @llvm.vp.add.v4i32(<4 x i32> %a, <4 x i32> %a, <4 x i1> %mask, i32 3)
  ret <4 x i32> %x
}
