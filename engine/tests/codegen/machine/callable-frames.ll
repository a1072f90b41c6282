; Prologues of called functions: the frame pointer, realignment and callee saves.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

declare hidden void @consume(ptr addrspace(5))

define void @passes_a_slot() {
  %slot = alloca [4 x i32], addrspace(5)
  call void @consume(ptr addrspace(5) %slot)
  ret void
}

define void @realigns(i32 %value) {
  %slot = alloca i32, align 128, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %slot
  ret void
}

define void @overwrites_saved_registers() {
  call void asm sideeffect "", "~{v41},~{v42},~{s36}"()
  ret void
}
