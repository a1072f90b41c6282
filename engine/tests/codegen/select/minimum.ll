; The scalar rule takes uniform operands and outranks the vector rule; a target with neither expands.
; LLC: -mtriple=amdgcn -mcpu=gfx900
; LLC: -mtriple=amdgcn -mcpu=gfx950
; LLC: -mtriple=amdgcn -mcpu=gfx1200

define amdgpu_ps float @uniform(float inreg %a, float inreg %b) {
  %low = call float @llvm.minimum.f32(float %a, float %b)
  ret float %low
}

define amdgpu_ps float @one_divergent(float inreg %a, float %b) {
  %high = call float @llvm.maximum.f32(float %a, float %b)
  ret float %high
}

define amdgpu_ps float @without_nans(float %a, float %b) {
  %high = call nnan float @llvm.maximum.f32(float %a, float %b)
  ret float %high
}
