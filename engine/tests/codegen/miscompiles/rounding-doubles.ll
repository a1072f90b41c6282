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
