; Reads, permutes and ballots across lanes.
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; LLC: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64

define i64 @first(i64 %x) {
  %y = call i64 @llvm.amdgcn.readfirstlane.i64(i64 %x)
  ret i64 %y
}

define i32 @shifted(i32 %old, i32 %x) {
  %y = call i32 @llvm.amdgcn.update.dpp.i32(i32 %old, i32 %x, i32 273, i32 15, i32 15, i1 false)
  ret i32 %y
}

define i32 @permuted(i32 %lane, i32 %x) {
  %address = add i32 %lane, 8
  %y = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %x)
  ret i32 %y
}

define i64 @vote(i32 %x) {
  %positive = icmp sgt i32 %x, 0
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %positive)
  ret i64 %lanes
}
