define amdgpu_cs void @f(ptr addrspace(1) %out, i32 %own) {
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %own, i32 0)
  %beside = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %filled, i32 177, i32 15, i32 15, i1 false)
  %sum = add i32 %filled, %beside
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  store i32 %result, ptr addrspace(1) %out
  ret void
}
