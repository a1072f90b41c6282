; Of +0 and -0, `v_max_legacy_f32` gives its first operand. llc 22 uses it for both of these.
; OWN: -mtriple=amdgcn -mcpu=hawaii
define float @first(float %a) {
  %b = fneg float %a
  %holds = fcmp oge float %a, %b
  %result = select i1 %holds, float %a, float %b
  ret float %result
}

define float @second(float %a, float %any) {
  %b = call float @llvm.copysign.f32(float %a, float %any)
  %holds = fcmp ogt float %a, %b
  %result = select i1 %holds, float %a, float %b
  ret float %result
}
