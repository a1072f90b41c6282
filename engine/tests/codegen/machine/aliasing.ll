; A load passes a store that the aliasing metadata rules out.
; LLC: -mtriple=amdgcn -mcpu=gfx900

define float @passes(ptr addrspace(1) %a, ptr addrspace(1) %b, float %x) {
  %square = fmul float %x, %x
  store float %square, ptr addrspace(1) %a, !alias.scope !0
  %loaded = load float, ptr addrspace(1) %b, !noalias !0
  ret float %loaded
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
