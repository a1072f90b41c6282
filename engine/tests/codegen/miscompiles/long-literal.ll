; gfx1250 has 64-bit literals, but not in VOP3.
; LLC: -mtriple=amdgcn -mcpu=gfx1250
define double @addend(double %a, double %b) {
  %negated = fneg double %a
  %result = call double @llvm.fma.f64(double %negated, double %b, double 0x400921FB54442D18)
  ret double %result
}

define double @factor(double %a, double %b) {
  %size = call double @llvm.fabs.f64(double %a)
  %result = fmul double %size, 0x400921FB54442D18
  ret double %result
}
