; gfx1100
define <8 x i32> @f(<4 x i32> %signed, <4 x i32> %unsigned, <8 x i32> %sum) {
  %result = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <4 x i32> %signed, i1 false, <4 x i32> %unsigned, <8 x i32> %sum, i1 false)
  ret <8 x i32> %result
}
