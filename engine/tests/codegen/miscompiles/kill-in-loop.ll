; Once the loop has killed all its lanes, the wave must go on to those that passed it by. With llc 22 it spins.
; OWN: -mtriple=amdgcn -mcpu=gfx900
define amdgpu_ps void @discard(float %depth) {
entry:
  %is_near = fcmp olt float %depth, 2.0
  br i1 %is_near, label %keep, label %drop
drop:
  call void @llvm.amdgcn.kill(i1 false)
  br label %drop
keep:
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %depth, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}
