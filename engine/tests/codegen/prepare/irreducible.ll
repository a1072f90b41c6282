; A cycle with two entries gets a single header.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

define void @two_entries(ptr addrspace(1) %out, i32 inreg %start, i32 inreg %stop) {
entry:
  %at.left = icmp eq i32 %start, 0
  br i1 %at.left, label %left, label %right

left:
  store volatile i32 1, ptr addrspace(1) %out
  br label %right

right:
  store volatile i32 2, ptr addrspace(1) %out
  %again = icmp eq i32 %stop, 0
  br i1 %again, label %left, label %exit

exit:
  ret void
}
