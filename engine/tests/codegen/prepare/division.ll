; Division by a variable goes through the reciprocal, in one step where 24 bits suffice.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

define i32 @whole(i32 %a, i32 %b) {
  %q = udiv i32 %a, %b
  ret i32 %q
}

define i16 @narrow(i16 %a, i16 %b) {
  %q = sdiv i16 %a, %b
  ret i16 %q
}
