; A chain call never returns, and sets EXEC as it leaves.
; LLC: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030
; LLC: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100

define amdgpu_cs_chain void @forward(ptr inreg %next, i32 inreg %lanes, <2 x i32> inreg %scalars, i32 %vector) {
  call void (ptr, i32, <2 x i32>, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 %lanes, <2 x i32> inreg %scalars, i32 %vector, i32 0)
  unreachable
}
