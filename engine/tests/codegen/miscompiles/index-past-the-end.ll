; An insertion past the end only gives poison. llc 22's indexed move overwrites whichever register it reaches.
; OWN: -mtriple=amdgcn -mcpu=fiji
; OWN: -mtriple=amdgcn -mcpu=gfx1100
define amdgpu_ps float @unchecked(<32 x float> %vector, i32 inreg %any, float %new, float %other) {
  %is_odd = trunc i32 %any to i1
  %index = select i1 %is_odd, i32 1, i32 33
  %changed = insertelement <32 x float> %vector, float %new, i32 %index
  %first = extractelement <32 x float> %changed, i32 0
  %fits = icmp ult i32 %index, 32
  %sum = fadd float %new, %other
  %result = select i1 %fits, float %first, float %sum
  ret float %result
}

; Before gfx10, M0 leaves no room on the constant bus for a scalar element.
define amdgpu_ps <32 x float> @scalar_element(<32 x float> %vector, i32 inreg %any, float inreg %new) {
  %index = and i32 %any, 31
  %changed = insertelement <32 x float> %vector, float %new, i32 %index
  ret <32 x float> %changed
}
