; LDS variables are sorted by alignment, and the dynamic one comes last.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

@small = addrspace(3) global i16 poison
@wide = addrspace(3) global i64 poison
@dynamic = external addrspace(3) global [0 x i32]

define amdgpu_kernel void @kernel() {
  store i16 1, ptr addrspace(3) @small
  store i64 2, ptr addrspace(3) @wide
  store i32 3, ptr addrspace(3) @dynamic
  ret void
}
