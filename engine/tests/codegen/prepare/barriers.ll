; Named barriers get their numbers, and a workgroup of one wave signals its cluster directly.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250

@first = internal addrspace(3) global [2 x target("amdgcn.named.barrier", 0)] poison
@second = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison

define amdgpu_kernel void @named() {
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @first, i32 4)
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @second, i32 4)
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @second)
  ret void
}

define amdgpu_kernel void @cluster() "amdgpu-flat-work-group-size"="1,32" {
  call void @llvm.amdgcn.s.cluster.barrier()
  ret void
}
