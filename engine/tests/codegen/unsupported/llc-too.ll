; llc 22 reports an error or crashes on these.
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => not built yet: values of this type or size
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => not built yet: FSin on f64
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => not built yet: va_arg
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => 'indirectbr' is not supported
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => AMDGPU has no scalable vectors
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => AMDGPU has no thread-local storage
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => is in LDS, which cannot be initialized
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => an atomic access must be of at most 8 bytes, and aligned to its size
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => under the constraint '*m'
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => graphics shaders cannot be compiled for the amdhsa operating system
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => needs HasMAIInsts, and gfx900 lacks HasMAIInsts
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => it needs 70000 bytes of LDS, and gfx900 has 65536
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => bytes of private memory for each lane, and gfx900 has 131056
; REFUSED: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 => attribute group #0 has an error

define fp128 @quad(fp128 %a) {
  %x = fadd fp128 %a, %a
  ret fp128 %x
}

define double @sine(double %a) {
  %x = call double @llvm.sin.f64(double %a)
  ret double %x
}

define i32 @next_argument(ptr addrspace(5) %list) {
  %x = va_arg ptr addrspace(5) %list, i32
  ret i32 %x
}

define void @computed_goto(ptr %to) {
  indirectbr ptr %to, [label %next]

next:
  ret void
}

define void @scalable(<vscale x 2 x i32> %a) {
  ret void
}
@own = thread_local addrspace(1) global i32 0

@preset = addrspace(3) global i32 1

define void @wide_atomic(ptr addrspace(1) %at) {
  %x = atomicrmw add ptr addrspace(1) %at, i128 1 monotonic
  ret void
}

define void @memory_operand(ptr addrspace(1) %at) {
  call void asm "", "*m"(ptr addrspace(1) elementtype(i32) %at)
  ret void
}

define amdgpu_ps void @shader() {
  ret void
}

define <4 x float> @matrix(float %a, <4 x float> %c) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 0, i32 0, i32 0)
  ret <4 x float> %d
}
@large = addrspace(3) global [70000 x i8] poison

define amdgpu_kernel void @much_lds() {
  store i32 1, ptr addrspace(3) @large
  ret void
}

define amdgpu_kernel void @much_stack() {
  %array = alloca [200000 x i8], addrspace(5)
  store volatile i32 1, ptr addrspace(5) %array
  ret void
}

define void @unknown_mode() #0 {
  ret void
}

attributes #0 = { "denormal-fp-math"= }
