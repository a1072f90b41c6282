; Each function breaks one rule, and costs only its own error.
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => does not dominate this use
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => this function must return 'i32'
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => use of undefined value '%missing'
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => needs a terminator

define i32 @too_early(i32 %a) {
  %b = add i32 %c, 1
  %c = add i32 %a, 1
  ret i32 %b
}

define i32 @wrong_result() {
  ret i64 0
}

define void @nowhere() {
  br label %missing
}

define i32 @unfinished(i32 %a) {
  %b = add i32 %a, 1
}
