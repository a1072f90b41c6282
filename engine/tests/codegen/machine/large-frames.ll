; Offsets that no instruction can hold go through a register.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define void @reaches_far(i32 %value) {
  %buffer = alloca [2048 x i32], addrspace(5)
  %slot = alloca i32, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %buffer
  store volatile i32 %value, ptr addrspace(5) %slot
  store volatile i32 7, ptr addrspace(5) %slot
  ret void
}
