; A flat pointer with a known origin is accessed in its own address space.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200

define i32 @from_lds(ptr addrspace(3) %shared) {
  %flat = addrspacecast ptr addrspace(3) %shared to ptr
  %at = getelementptr inbounds i32, ptr %flat, i64 3
  %x = load i32, ptr %at
  ret i32 %x
}
