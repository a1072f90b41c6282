; llc 22 takes more freedom than the flags give.
; OWN: -mtriple=amdgcn -mcpu=gfx900

; `v_mad_mix_f32` would not round the product to a half.
define float @extended_product(half %a, half %b, float %c) "denormal-fp-math-f32"="preserve-sign" {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %result = fadd float %wide, %c
  ret float %result
}

; `v_rsq_f32` would give infinity for a denormal.
define float @reciprocal_root(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %result = fdiv arcp float 1.0, %root
  ret float %result
}

; The legacy product of a zero is +0, so negating a factor would not negate it.
define float @negated_legacy_product(float %a, float %b) {
  %product = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  %result = fneg float %product
  ret float %result
}
