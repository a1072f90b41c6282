; Explicit and hidden arguments, workgroup ids, and a stated workgroup size.
define amdgpu_kernel void @scale(ptr addrspace(1) noalias %out, i16 %n) !reqd_work_group_size !0 {
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %wide = zext i16 %n to i32
  %product = mul i32 %group, %wide
  store i32 %product, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @lean() #0 {
  ret void
}

attributes #0 = { "amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-ptr" "amdgpu-no-workgroup-id-z" "amdgpu-no-cluster-id-z" "denormal-fp-math-f32"="preserve-sign" }

!0 = !{i32 64, i32 2, i32 1}
