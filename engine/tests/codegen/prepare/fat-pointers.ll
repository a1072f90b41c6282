; A buffer fat pointer is split into a descriptor and an offset.
; LLC: -mtriple=amdgcn-amd-amdpal -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200

define amdgpu_ps float @element(ptr addrspace(8) inreg %buffer, i32 %index) {
  %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %at = getelementptr float, ptr addrspace(7) %start, i32 %index
  %x = load float, ptr addrspace(7) %at
  ret float %x
}
