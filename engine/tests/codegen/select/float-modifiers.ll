; Negation, magnitude and clamping fold into the instruction, and contraction follows the flags.
; LLC: -mtriple=amdgcn -mcpu=fiji
; LLC: -mtriple=amdgcn -mcpu=gfx1030
define float @negated_magnitude(float %a, float %b) {
  %magnitude = call float @llvm.fabs.f32(float %a)
  %negated = fneg float %magnitude
  %product = fmul float %negated, %b
  ret float %product
}

define float @clamped_sum(float %a, float %b) {
  %sum = fadd float %a, %b
  %above = call float @llvm.maxnum.f32(float %sum, float 0.0)
  %within = call float @llvm.minnum.f32(float %above, float 1.0)
  ret float %within
}

define float @contracted(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %sum = fsub contract float %c, %product
  ret float %sum
}

define float @quotient(float %a, float %b) {
  %quotient = fdiv float %a, %b
  ret float %quotient
}
