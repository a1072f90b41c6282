; Constants in an index move to the offset field, so that the accesses share a base.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200

define float @neighbours(ptr addrspace(1) %array, i32 %i) {
  %j = add nsw i32 %i, 8
  %k = add nsw i32 %i, 40
  %first = getelementptr inbounds float, ptr addrspace(1) %array, i32 %j
  %second = getelementptr inbounds float, ptr addrspace(1) %array, i32 %k
  %a = load float, ptr addrspace(1) %first
  %b = load float, ptr addrspace(1) %second
  %sum = fadd float %a, %b
  ret float %sum
}
