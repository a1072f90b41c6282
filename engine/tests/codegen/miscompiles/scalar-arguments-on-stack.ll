; In amdgpu_gfx, scalar arguments that find no SGPR go on the stack, and leave the VGPRs to the others.
; LLC: -mtriple=amdgcn -mcpu=gfx1100
define amdgpu_gfx i32 @last([27 x i32] inreg %many, i32 %own) {
  %last = extractvalue [27 x i32] %many, 26
  %result = sub i32 %last, %own
  ret i32 %result
}
