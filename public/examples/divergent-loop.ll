; Each lane sums the positive entries of its own row, so the test inside the loop is divergent.
; Inspect shows the graph and the registers; Show marks the divergent values.
define amdgpu_kernel void @sum_positive(ptr addrspace(1) %rows, ptr addrspace(1) %weights, ptr addrspace(1) %sums, i32 %width) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %start = mul i32 %lane, %width
  br label %loop

loop:
  %column = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi float [ 0.0, %entry ], [ %total, %latch ]
  %index = add i32 %start, %column
  %address = getelementptr float, ptr addrspace(1) %rows, i32 %index
  %value = load float, ptr addrspace(1) %address
  %positive = fcmp ogt float %value, 0.0
  br i1 %positive, label %weigh, label %latch

weigh:
  %slot = getelementptr float, ptr addrspace(1) %weights, i32 %index
  %weight = load float, ptr addrspace(1) %slot
  %more = call float @llvm.fma.f32(float %value, float %weight, float %sum)
  br label %latch

latch:
  %total = phi float [ %more, %weigh ], [ %sum, %loop ]
  %next = add i32 %column, 1
  %done = icmp eq i32 %next, %width
  br i1 %done, label %exit, label %loop

exit:
  %out = getelementptr float, ptr addrspace(1) %sums, i32 %lane
  store float %total, ptr addrspace(1) %out
  ret void
}
