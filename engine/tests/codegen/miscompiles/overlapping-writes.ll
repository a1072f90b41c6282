; The loop writes a register alone, and then a pair that starts with it. What reads the pair's other half must not be
; hoisted after allocation.
; OWN: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950
define amdgpu_kernel void @funnel(ptr addrspace(1) %all, ptr addrspace(1) noalias %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %out = getelementptr [8192 x i8], ptr addrspace(1) %all, i32 %id
  %row = and i32 %id, 255
  %from = getelementptr [16 x i8], ptr addrspace(1) %in, i32 %row
  %first = load i64, ptr addrspace(1) %from, align 16
  %is_small = icmp slt i64 %first, 4294967295
  %bytes = load <4 x i8>, ptr addrspace(1) %in, align 16
  %chosen = select i1 %is_small, <4 x i8> %bytes, <4 x i8> splat (i8 64)
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %body ]
  %value = phi i64 [ %first, %entry ], [ %carried, %body ]
  br i1 false, label %exit, label %body
body:
  store i32 %turn, ptr addrspace(1) %out
  %shifted = call i64 @llvm.fshr.i64(i64 %first, i64 %value, i64 63)
  %carried = freeze i64 %shifted
  %next = add i32 %turn, 1
  %again = icmp ult i32 %turn, 4
  br i1 %again, label %loop, label %exit
exit:
  %for_value = getelementptr i8, ptr addrspace(1) %out, i32 48
  store i64 %value, ptr addrspace(1) %for_value
  %for_bytes = getelementptr i8, ptr addrspace(1) %out, i32 60
  store <4 x i8> %chosen, ptr addrspace(1) %for_bytes
  ret void
}
