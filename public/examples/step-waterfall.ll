; Each lane has its own %buffer, but a load takes one for the whole wave.
; Step through the Run view: each turn of the loop serves the lanes that
; share the first one's buffer, and then drops them.
define amdgpu_ps float @waterfall(ptr addrspace(8) %buffer, i32 %offset) {
  %aligned = and i32 %offset, 252
  %value = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %aligned, i32 0, i32 0)
  ret float %value
}
