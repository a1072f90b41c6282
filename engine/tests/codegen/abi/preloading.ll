; Leading inreg kernel arguments arrive in SGPRs, after a prologue for old firmware.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250

define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i32 inreg %a, i32 %b) {
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
