; Register classes, named registers, immediates and tied operands.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define i32 @classes(i32 %x, i32 inreg %y) {
  %sum = call i32 asm "v_add3_u32 $0, $1, $2, $3", "=v,v,s,i"(i32 %x, i32 %y, i32 4)
  ret i32 %sum
}

define i32 @tied(i32 %x) {
  %y = call i32 asm "v_not_b32 $0, $0", "=v,0"(i32 %x)
  ret i32 %y
}

define i32 @named() {
  %y = call i32 asm sideeffect "v_mov_b32 v9, 1", "={v9},~{vcc}"()
  ret i32 %y
}
