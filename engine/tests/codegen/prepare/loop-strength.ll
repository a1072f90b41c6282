; An indexed loop steps a pointer and counts down, with its invariant product hoisted.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define amdgpu_kernel void @fill(ptr addrspace(1) %out, i64 %count, i32 %a, i32 %b) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %product = mul i32 %a, %b
  %at = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %i
  store i32 %product, ptr addrspace(1) %at
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
