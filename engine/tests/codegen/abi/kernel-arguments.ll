; Small, wide and aggregate kernel arguments, and the hidden ones after them.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define amdgpu_kernel void @mixed(ptr addrspace(1) %out, i8 %byte, i16 %short, i64 %wide) {
  %a = zext i8 %byte to i64
  %b = sext i16 %short to i64
  %c = add i64 %a, %b
  %d = xor i64 %c, %wide
  store i64 %d, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @by_reference(ptr addrspace(1) %out, ptr addrspace(4) byref({ i32, float }) %pair) {
  %at = getelementptr i8, ptr addrspace(4) %pair, i64 4
  %second = load float, ptr addrspace(4) %at
  store float %second, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @hidden(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  store i32 %groups, ptr addrspace(1) %out
  ret void
}

; Three dwords at the end are loaded as four, since the hidden arguments follow them.
define amdgpu_kernel void @last_three(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %sum = call i32 @llvm.amdgcn.sad.u8(i32 %a, i32 %b, i32 %c)
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
