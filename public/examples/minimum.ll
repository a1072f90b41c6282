; With uniform ("inreg") operands the scalar rule wins, on the targets that have it.
define amdgpu_ps float @uniform(float inreg %a, float inreg %b) {
  %least = call float @llvm.minimum.f32(float %a, float %b)
  ret float %least
}

; One divergent operand leaves only the vector rule. Targets with neither test for NaN themselves.
define amdgpu_ps float @divergent(float inreg %a, float %b) {
  %greatest = call float @llvm.maximum.f32(float %a, float %b)
  ret float %greatest
}
