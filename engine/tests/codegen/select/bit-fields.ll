; Extraction, insertion and permutation of bits and bytes.
; LLC: -mtriple=amdgcn -mcpu=verde
; LLC: -mtriple=amdgcn -mcpu=gfx900
define i32 @field(i32 %a) {
  %shifted = lshr i32 %a, 5
  %field = and i32 %shifted, 127
  ret i32 %field
}

define i32 @merge_under_mask(i32 %mask, i32 %a, i32 %b) {
  %inverse = xor i32 %mask, -1
  %from.a = and i32 %a, %mask
  %from.b = and i32 %b, %inverse
  %merged = or i32 %from.a, %from.b
  ret i32 %merged
}

define i32 @swap_bytes(i32 %a) {
  %swapped = call i32 @llvm.bswap.i32(i32 %a)
  ret i32 %swapped
}
