; A divergent switch becomes a structured tree of comparisons.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define void @choose(ptr addrspace(1) %out, i32 %key) {
entry:
  switch i32 %key, label %exit [ i32 1, label %one
                               i32 5, label %five ]

one:
  store i32 10, ptr addrspace(1) %out
  br label %exit

five:
  store i16 50, ptr addrspace(1) %out
  br label %exit

exit:
  ret void
}
