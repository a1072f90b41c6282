; An entry function points its stack registers at its own share of private memory.
; LLC: -mtriple=amdgcn -mcpu=tahiti
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803
; LLC: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define amdgpu_kernel void @keeps_a_slot(i32 %value) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %slot
  ret void
}
