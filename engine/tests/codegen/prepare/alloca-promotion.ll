; A small private array becomes a vector in registers.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define float @pick(float %a, float %b, i32 %index) {
  %array = alloca [4 x float], addrspace(5)
  %second = getelementptr [4 x float], ptr addrspace(5) %array, i32 0, i32 1
  store float %a, ptr addrspace(5) %array
  store float %b, ptr addrspace(5) %second
  %at = getelementptr [4 x float], ptr addrspace(5) %array, i32 0, i32 %index
  %x = load float, ptr addrspace(5) %at
  ret float %x
}
