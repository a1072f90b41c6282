; A value that outlives every register goes to a lane, to the other vector file or to memory.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908

define amdgpu_kernel void @vector() #0 {
  %kept = call <2 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23}"()
  call void asm sideeffect "; use $0", "v"(<2 x i32> %kept)
  ret void
}

define amdgpu_kernel void @scalar() #1 {
  %kept = call <2 x i32> asm sideeffect "; def $0", "=s"()
  call void asm sideeffect "", "~{s0},~{s1},~{s2},~{s3},~{s4},~{s5},~{s6},~{s7},~{s8},~{s9},~{s10},~{s11},~{s12},~{s13},~{s14},~{s15},~{s16},~{s17},~{s18},~{s19},~{s20},~{s21},~{s22},~{s23},~{vcc}"()
  call void asm sideeffect "; use $0", "s"(<2 x i32> %kept)
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="24" }
attributes #1 = { "amdgpu-num-sgpr"="30" }
