; OpenCL's printf stores a format's number and its arguments.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

@format = addrspace(4) constant [9 x i8] c"%s = %f\0A\00"
@label = addrspace(4) constant [6 x i8] c"speed\00"

declare i32 @printf(ptr addrspace(4), ...)

define amdgpu_kernel void @report(float %x) {
  %wide = fpext float %x to double
  %status = call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, ptr addrspace(4) @label, double %wide)
  ret void
}
