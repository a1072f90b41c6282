; The xor of a scalar condition and a vector comparison has bits for inactive lanes, which are no carry.
; OWN: -mtriple=amdgcn -mcpu=gfx1100
define amdgpu_kernel void @count(ptr addrspace(1) %out, ptr addrspace(3) %in, i32 %n) {
  %loaded = load float, ptr addrspace(3) %in
  %vector = fcmp une float %loaded, 3.0
  %scalar = icmp ne i32 %n, 77
  %one = xor i1 %vector, %scalar
  %step = zext i1 %one to i32
  %sum = add i32 %n, %step
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
