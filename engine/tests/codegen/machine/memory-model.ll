; Each generation's waits and cache operations around ordered accesses.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200

define i32 @hand_over(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 5, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  %seen = load atomic i32, ptr addrspace(1) %flag acquire, align 4
  fence syncscope("workgroup") acq_rel
  ret i32 %seen
}
