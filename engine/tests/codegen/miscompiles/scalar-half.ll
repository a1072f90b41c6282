; A 16-bit operand that is an SGPR is written without a suffix.
; LLC: -mtriple=amdgcn -mcpu=gfx1100
define amdgpu_ps float @funnel(i32 %low, i32 inreg %high, i32 inreg %amount) {
  %shifted = call i32 @llvm.fshr.i32(i32 %high, i32 %low, i32 %amount)
  %result = bitcast i32 %shifted to float
  ret float %result
}
