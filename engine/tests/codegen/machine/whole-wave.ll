; A value computed in every lane gets a register whose inactive lanes are saved.
; LLC: -mtriple=amdgcn -mcpu=gfx900
; LLC: -mtriple=amdgcn -mcpu=gfx1100

define i32 @shifts_in_a_row(i32 %x) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %moved)
  ret i32 %result
}
