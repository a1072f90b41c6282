; In amdgpu_gfx, scalar arguments that find no SGPR go on the stack, and leave the VGPRs to the others.
; LLC: -mtriple=amdgcn -mcpu=gfx1100
define amdgpu_gfx i32 @last([27 x i32] inreg %many, i32 %own) {
  %last = extractvalue [27 x i32] %many, 26
  %result = sub i32 %last, %own
  ret i32 %result
}

; So does any i1.
define amdgpu_gfx i32 @choose(i1 %condition, i32 %own) {
  %result = select i1 %condition, i32 %own, i32 7
  ret i32 %result
}

define amdgpu_gfx i32 @caller(i32 %own) {
  %condition = icmp eq i32 %own, 3
  %result = call amdgpu_gfx i32 @choose(i1 %condition, i32 %own)
  ret i32 %result
}
