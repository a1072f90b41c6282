; A short memcpy or memset becomes wide loads and stores.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define void @copy(ptr addrspace(1) align 16 %to, ptr addrspace(1) align 16 %from) {
  call void @llvm.memcpy(ptr addrspace(1) align 16 %to, ptr addrspace(1) align 16 %from, i64 32, i1 false)
  ret void
}

define void @clear(ptr addrspace(3) %to) {
  call void @llvm.memset(ptr addrspace(3) align 8 %to, i8 0, i32 8, i1 false)
  ret void
}
