define [33 x i32] @f(ptr addrspace(5) byval([2 x i32]) %pair) {
  %place = getelementptr i32, ptr addrspace(5) %pair, i32 1
  %second = load i32, ptr addrspace(5) %place
  %result = insertvalue [33 x i32] poison, i32 %second, 32
  ret [33 x i32] %result
}
