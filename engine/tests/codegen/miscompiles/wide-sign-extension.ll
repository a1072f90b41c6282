; The sign bit of a 40-bit number is in its high dword.
; OWN: -mtriple=amdgcn -mcpu=gfx900
define i64 @divergent(i40 %x) {
  %result = sext i40 %x to i64
  ret i64 %result
}

define amdgpu_kernel void @uniform_in_vgprs(ptr addrspace(1) %out, ptr addrspace(3) %in) {
  %whole = load i64, ptr addrspace(3) %in
  %low = trunc i64 %whole to i45
  %result = sext i45 %low to i64
  store i64 %result, ptr addrspace(1) %out
  ret void
}
