; A workgroup of 256 sums its elements through LDS, halving the busy lanes at each step. Compare the
; barriers: one instruction up to GFX11, a signal and a wait from GFX12.
@partial = internal addrspace(3) global [256 x float] poison, align 4

define amdgpu_kernel void @sum(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 8
  %index = or disjoint i32 %first, %lane
  %wide = zext i32 %index to i64
  %source = getelementptr inbounds float, ptr addrspace(1) %in, i64 %wide
  %value = load float, ptr addrspace(1) %source
  %mine = getelementptr inbounds float, ptr addrspace(3) @partial, i32 %lane
  store float %value, ptr addrspace(3) %mine
  br label %step

step:
  %half = phi i32 [ 128, %entry ], [ %next, %join ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %busy = icmp ult i32 %lane, %half
  br i1 %busy, label %add, label %join

add:
  %theirs = getelementptr inbounds float, ptr addrspace(3) %mine, i32 %half
  %a = load float, ptr addrspace(3) %mine
  %b = load float, ptr addrspace(3) %theirs
  %both = fadd float %a, %b
  store float %both, ptr addrspace(3) %mine
  br label %join

join:
  %next = lshr i32 %half, 1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %finish, label %step

finish:
  %leader = icmp eq i32 %lane, 0
  br i1 %leader, label %write, label %exit

write:
  %total = load float, ptr addrspace(3) @partial
  %slot = zext i32 %group to i64
  %result = getelementptr inbounds float, ptr addrspace(1) %out, i64 %slot
  store float %total, ptr addrspace(1) %result
  br label %exit

exit:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
