; An alloca of unknown size moves the stack pointer by the size for every lane.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define amdgpu_kernel void @sized(i32 %count) {
  %array = alloca i32, i32 %count, addrspace(5)
  store volatile i32 5, ptr addrspace(5) %array
  ret void
}
