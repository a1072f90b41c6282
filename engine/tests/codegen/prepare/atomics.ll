; Atomics with no instruction become loops, and uniform ones are done by a single lane.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define i32 @nand(ptr addrspace(1) %at, i32 %x) {
  %old = atomicrmw nand ptr addrspace(1) %at, i32 %x syncscope("agent") monotonic
  ret i32 %old
}

define amdgpu_kernel void @count(ptr addrspace(1) %at) {
  %old = atomicrmw add ptr addrspace(1) %at, i32 3 syncscope("agent") monotonic
  ret void
}
