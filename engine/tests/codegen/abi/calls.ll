; Direct, indirect and tail calls.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

declare hidden float @outside(float, i32)

define float @direct(float %x) {
  %y = call float @outside(float %x, i32 3)
  %z = fadd float %y, 1.0
  ret float %z
}

define float @last(float %x) {
  %y = tail call float @outside(float %x, i32 3)
  ret float %y
}

define void @indirect(ptr inreg %callee) {
  call void %callee(i32 7)
  ret void
}
