; Group barriers alternate loads with the arithmetic on them.
; LLC: -mtriple=amdgcn -mcpu=gfx90a

define void @alternates(ptr addrspace(3) noalias %in, ptr addrspace(3) noalias %other, ptr addrspace(1) noalias %out) {
  %a = load float, ptr addrspace(3) %in
  %b = load float, ptr addrspace(3) %other
  %x = fmul float %a, %a
  %y = fadd float %b, %x
  store float %y, ptr addrspace(1) %out
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  ret void
}
