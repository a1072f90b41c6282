; v_fma_f16 and v_div_fixup_f16 are one instruction on gfx8 and another, with op_sel, from gfx9.
; gfx9 keeps the older pair as v_fma_legacy_f16 and v_div_fixup_legacy_f16.
define amdgpu_ps half @blend(half %weight, half %colour, half %base) {
  %blended = call half @llvm.fma.f16(half %weight, half %colour, half %base)
  ret half %blended
}

define amdgpu_ps half @ratio(half %width, half %height) {
  %ratio = fdiv half %width, %height
  ret half %ratio
}
