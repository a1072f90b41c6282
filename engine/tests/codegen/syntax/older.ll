; IR from old bug reports: typed pointers, numbered values and attributes that have been replaced.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

%pair = type { i32, float }

define amdgpu_kernel void @typed(%pair addrspace(1)* nocapture %pairs, i32 %index) #0 {
  %1 = getelementptr inbounds %pair, %pair addrspace(1)* %pairs, i32 %index, i32 1
  %2 = bitcast float addrspace(1)* %1 to i32 addrspace(1)*
  store i32 7, i32 addrspace(1)* %2, align 4
  ret void
}

attributes #0 = { argmemonly nounwind }
