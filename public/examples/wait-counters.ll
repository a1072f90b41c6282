; Up to gfx9 loads and stores share vmcnt. gfx10 counts stores apart, so the store no longer holds up
; the return. gfx12 has a counter for each kind of access.
define float @swap(ptr addrspace(1) %global, ptr addrspace(3) %local) {
  %old = load float, ptr addrspace(1) %global
  %new = load float, ptr addrspace(3) %local
  store float %new, ptr addrspace(1) %global
  ret float %old
}
