; Constant expressions, splats, hexadecimal floats and quoted names.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

@"a table" = hidden addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]

define ptr addrspace(4) @third() {
  ret ptr addrspace(4) getelementptr inbounds ([4 x i32], ptr addrspace(4) @"a table", i64 0, i64 2)
}

define <2 x half> @halves(<2 x half> %"the input") {
  %sum = fadd nnan <2 x half> %"the input", splat (half 0xH4200)
  ret <2 x half> %sum
}
