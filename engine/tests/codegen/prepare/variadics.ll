; The extra arguments of a call go through a buffer on the stack.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

declare hidden void @log(i32, ...)

define void @caller(i32 %a) {
  call void (i32, ...) @log(i32 1, i32 %a)
  ret void
}

define ptr @callee(i32 %count, ...) {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  %first = load volatile ptr, ptr addrspace(5) %list
  ret ptr %first
}
