; Arguments past the last VGPR, and objects passed by value.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200

define i32 @overflowing(<31 x i32> %first, i32 %a, i32 %b) {
  %difference = sub i32 %a, %b
  ret i32 %difference
}

define i32 @by_value(ptr addrspace(5) byval([2 x i32]) %pair) {
  %at = getelementptr inbounds i32, ptr addrspace(5) %pair, i32 1
  %second = load i32, ptr addrspace(5) %at
  ret i32 %second
}
