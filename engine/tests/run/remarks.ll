define void @f() {
  %pair = call <2 x i32> asm "; def $0", "=v"()
  %second = extractelement <2 x i32> %pair, i32 1
  call void asm sideeffect "; use $0", "v"(i32 %second)
  ret void
}
