; A function that can be called starts by waiting for whatever its caller left outstanding.
; s_wait_samplecnt and s_wait_bvhcnt need isGFX12Plus & HasImageInsts: gfx1250 has no images.
define float @square(float %x) {
  %square = fmul float %x, %x
  ret float %square
}

; Asking for that wait by name is an error on the targets without it. Only this function fails.
define amdgpu_ps void @drain_samples() {
  call void @llvm.amdgcn.s.wait.samplecnt(i16 0)
  ret void
}
