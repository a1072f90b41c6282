; A divergent value is reduced by a loop over the active lanes.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define i32 @largest(i32 %x) {
  %y = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %x, i32 1)
  ret i32 %y
}
