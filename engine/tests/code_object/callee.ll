; A kernel's descriptor covers the registers and the stack of what it calls.
define internal void @helper() noinline norecurse {
  %slot = alloca i32, addrspace(5)
  store volatile i32 3, ptr addrspace(5) %slot
  call void asm sideeffect "", "~{v37}"()
  ret void
}

define amdgpu_kernel void @caller() {
  call void @helper()
  ret void
}
