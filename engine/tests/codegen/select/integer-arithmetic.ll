; Three-operand forms, 24-bit multiplies, and division by constants.
; LLC: -mtriple=amdgcn -mcpu=verde
; LLC: -mtriple=amdgcn -mcpu=gfx900
; LLC: -mtriple=amdgcn -mcpu=gfx1200
define i32 @shift_then_add(i32 %a, i32 %b) {
  %shifted = shl i32 %a, 3
  %sum = add i32 %shifted, %b
  ret i32 %sum
}

define i32 @narrow_multiply_add(i32 %a, i32 %b, i32 %c) {
  %x = and i32 %a, 65535
  %y = lshr i32 %b, 12
  %product = mul i32 %x, %y
  %sum = add i32 %product, %c
  ret i32 %sum
}

define i32 @by_seven(i32 %a) {
  %quotient = sdiv i32 %a, 7
  ret i32 %quotient
}

define amdgpu_ps i64 @scalar_wide_sum(i64 inreg %a, i64 inreg %b) {
  %sum = add i64 %a, %b
  ret i64 %sum
}
