; Negation folds into a WMMA, and a splat constant is an inline accumulator.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200

define <8 x float> @negated(<8 x half> %a, <8 x half> %b, <8 x float> %c) {
  %minus = fneg <8 x half> %a
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %minus, <8 x half> %b, <8 x float> %c)
  ret <8 x float> %d
}

define <8 x float> @from_one(<8 x half> %a, <8 x half> %b) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %a, <8 x half> %b, <8 x float> splat (float 1.0))
  ret <8 x float> %d
}
