; A mask that is the same in every element guards one whole access.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define <2 x i32> @all_or_none(ptr addrspace(1) %from, i1 %wanted) {
  %first = insertelement <2 x i1> poison, i1 %wanted, i64 0
  %mask = shufflevector <2 x i1> %first, <2 x i1> poison, <2 x i32> zeroinitializer
  %x = call <2 x i32> @llvm.masked.load.v2i32.p1(ptr addrspace(1) align 8 %from, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %x
}
