; A mask or a shift of a loaded value narrows the load. A range holds for the loaded bits only.
; LLC: -mtriple=amdgcn -mcpu=verde
; LLC: -mtriple=amdgcn -mcpu=gfx1100
define i32 @second_byte(ptr addrspace(1) %p) {
  %word = load i32, ptr addrspace(1) %p
  %shifted = lshr i32 %word, 8
  %byte = and i32 %shifted, 255
  ret i32 %byte
}

define i32 @ranged(ptr addrspace(1) %p) {
  %small = load i16, ptr addrspace(1) %p, !range !0
  %wide = zext i16 %small to i32
  ret i32 %wide
}

!0 = !{i16 0, i16 1024}
