; Independent operations in different register banks issue together.
; LLC: -mtriple=amdgcn -mcpu=gfx1100
; LLC: -mtriple=amdgcn -mcpu=gfx1250

define { float, i32 } @pair(float %a, i32 %b, float %c, i32 %d) {
  %product = fmul float %a, %c
  %masked = and i32 %b, %d
  %first = insertvalue { float, i32 } poison, float %product, 0
  %both = insertvalue { float, i32 } %first, i32 %masked, 1
  ret { float, i32 } %both
}
