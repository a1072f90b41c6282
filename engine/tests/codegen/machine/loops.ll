; A loop of one block is scheduled for the latency that it carries from trip to trip.
; LLC: -mtriple=amdgcn -mcpu=gfx900
; LLC: -mtriple=amdgcn -mcpu=gfx1100

define amdgpu_ps float @iterates(float %start, float %limit) {
entry:
  br label %again
again:
  %x = phi float [ %start, %entry ], [ %next, %again ]
  %root = call float @llvm.amdgcn.sqrt.f32(float %x)
  %next = fadd float %root, %x
  %goes_on = fcmp olt float %next, %limit
  br i1 %goes_on, label %again, label %done
done:
  ret float %next
}
