; gfx6 cannot round a double. For a tiny negative number llc 22 gives a floor above -1, and a ceiling of +0.
; OWN: -mtriple=amdgcn -mcpu=verde
define double @floor(double %x) {
  %result = call double @llvm.floor.f64(double %x)
  ret double %result
}

define double @ceiling(double %x) {
  %result = call double @llvm.ceil.f64(double %x)
  ret double %result
}

; And it rounds a small negative number to +0.
define double @nearest(double %x) {
  %small = fmul double %x, 6.25e-2
  %result = call double @llvm.rint.f64(double %small)
  ret double %result
}
