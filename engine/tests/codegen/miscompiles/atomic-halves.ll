; llc 22 carries the old value in single precision, so its loop never ends on a signaling NaN.
; OWN: -mtriple=amdgcn -mcpu=hawaii
define void @add(ptr addrspace(3) %sum, <2 x half> %step) {
  store volatile i32 31745, ptr addrspace(3) %sum
  %old = atomicrmw fadd ptr addrspace(3) %sum, <2 x half> %step monotonic
  ret void
}

define void @add_bfloats(ptr addrspace(3) %sum, <2 x bfloat> %step) {
  store volatile i32 32641, ptr addrspace(3) %sum
  %old = atomicrmw fadd ptr addrspace(3) %sum, <2 x bfloat> %step monotonic
  ret void
}
