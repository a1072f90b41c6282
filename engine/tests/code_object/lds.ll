; LDS of a fixed size, and LDS that is sized at launch.
@fixed = internal addrspace(3) global [100 x i32] poison

define amdgpu_kernel void @both(ptr addrspace(3) align 16 %passed) {
  store volatile i32 1, ptr addrspace(3) @fixed
  store volatile i32 1, ptr addrspace(3) %passed
  ret void
}
