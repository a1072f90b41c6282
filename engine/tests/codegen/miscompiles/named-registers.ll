; Inline assembly names registers that the compiler has uses for.
; OWN: -mtriple=amdgcn -mcpu=gfx1010 -mattr=+wavefrontsize64

; The descriptor of private memory would be in s[12:15].
define amdgpu_kernel void @over_the_descriptor(ptr addrspace(5) %to) "amdgpu-num-sgpr"="16" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" {
  %made = call i32 asm sideeffect "; make $0", "={s12}"()
  store volatile i32 %made, ptr addrspace(5) %to
  ret void
}

; The integer is narrower than a lane mask.
define void @into_scc(i32 inreg %condition) {
  call void asm sideeffect "; test $0", "{scc}"(i32 %condition)
  ret void
}
