; Two blocks compare the same values. A compare has no result to share, so none is put before the first branch.
; OWN: -mtriple=amdgcn -mcpu=gfx906
define amdgpu_cs void @twice(ptr addrspace(1) inreg %out, i32 inreg %a, i32 inreg %n) {
entry:
  %first = icmp eq i32 %n, 256
  br i1 %first, label %left, label %right
left:
  %zero = icmp eq i32 %a, 0
  br i1 %zero, label %one, label %exit
one:
  store volatile i32 1, ptr addrspace(1) %out
  br label %exit
right:
  %zero.again = icmp eq i32 %a, 0
  br i1 %zero.again, label %two, label %exit
two:
  store volatile i32 2, ptr addrspace(1) %out
  br label %exit
exit:
  ret void
}
