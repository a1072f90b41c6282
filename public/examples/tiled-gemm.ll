; C = A * B for square matrices whose side %n is a multiple of 8, through 8 x 8 tiles in LDS. The tile
; loads merge into wide ones, and the waits count them down. The 64 lanes are one wave on GFX9, which
; then needs no barrier, and two waves from GFX10.
@a.tile = internal addrspace(3) global [8 x [8 x float]] poison, align 16
@b.tile = internal addrspace(3) global [8 x [8 x float]] poison, align 16

define amdgpu_kernel void @gemm(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) noalias %c, i32 %n) #0 {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.y = call i32 @llvm.amdgcn.workgroup.id.y()
  %left = shl i32 %group.x, 3
  %top = shl i32 %group.y, 3
  %column = add i32 %left, %x
  %row = add i32 %top, %y
  %row.start = mul i32 %row, %n
  %a.row = getelementptr inbounds [8 x float], ptr addrspace(3) @a.tile, i32 %y
  %b.column = getelementptr inbounds float, ptr addrspace(3) @b.tile, i32 %x
  %a.slot = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 %x
  %b.slot = getelementptr inbounds [8 x float], ptr addrspace(3) %b.column, i32 %y
  br label %tile

tile:
  %k = phi i32 [ 0, %entry ], [ %k.next, %tile ]
  %sum = phi float [ 0.0, %entry ], [ %sum7, %tile ]
  %a.k = add i32 %k, %x
  %a.index = add i32 %row.start, %a.k
  %a.wide = zext i32 %a.index to i64
  %a.source = getelementptr inbounds float, ptr addrspace(1) %a, i64 %a.wide
  %a.value = load float, ptr addrspace(1) %a.source
  %b.k = add i32 %k, %y
  %b.start = mul i32 %b.k, %n
  %b.index = add i32 %b.start, %column
  %b.wide = zext i32 %b.index to i64
  %b.source = getelementptr inbounds float, ptr addrspace(1) %b, i64 %b.wide
  %b.value = load float, ptr addrspace(1) %b.source
  store float %a.value, ptr addrspace(3) %a.slot
  store float %b.value, ptr addrspace(3) %b.slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %pa0 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 0
  %pb0 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 0
  %a0 = load float, ptr addrspace(3) %pa0
  %b0 = load float, ptr addrspace(3) %pb0
  %sum0 = call float @llvm.fma.f32(float %a0, float %b0, float %sum)
  %pa1 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 1
  %pb1 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 8
  %a1 = load float, ptr addrspace(3) %pa1
  %b1 = load float, ptr addrspace(3) %pb1
  %sum1 = call float @llvm.fma.f32(float %a1, float %b1, float %sum0)
  %pa2 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 2
  %pb2 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 16
  %a2 = load float, ptr addrspace(3) %pa2
  %b2 = load float, ptr addrspace(3) %pb2
  %sum2 = call float @llvm.fma.f32(float %a2, float %b2, float %sum1)
  %pa3 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 3
  %pb3 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 24
  %a3 = load float, ptr addrspace(3) %pa3
  %b3 = load float, ptr addrspace(3) %pb3
  %sum3 = call float @llvm.fma.f32(float %a3, float %b3, float %sum2)
  %pa4 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 4
  %pb4 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 32
  %a4 = load float, ptr addrspace(3) %pa4
  %b4 = load float, ptr addrspace(3) %pb4
  %sum4 = call float @llvm.fma.f32(float %a4, float %b4, float %sum3)
  %pa5 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 5
  %pb5 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 40
  %a5 = load float, ptr addrspace(3) %pa5
  %b5 = load float, ptr addrspace(3) %pb5
  %sum5 = call float @llvm.fma.f32(float %a5, float %b5, float %sum4)
  %pa6 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 6
  %pb6 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 48
  %a6 = load float, ptr addrspace(3) %pa6
  %b6 = load float, ptr addrspace(3) %pb6
  %sum6 = call float @llvm.fma.f32(float %a6, float %b6, float %sum5)
  %pa7 = getelementptr inbounds float, ptr addrspace(3) %a.row, i32 7
  %pb7 = getelementptr inbounds float, ptr addrspace(3) %b.column, i32 56
  %a7 = load float, ptr addrspace(3) %pa7
  %b7 = load float, ptr addrspace(3) %pb7
  %sum7 = call float @llvm.fma.f32(float %a7, float %b7, float %sum6)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %k.next = add i32 %k, 8
  %more = icmp ult i32 %k.next, %n
  br i1 %more, label %tile, label %finish

finish:
  %c.index = add i32 %row.start, %column
  %c.wide = zext i32 %c.index to i64
  %result = getelementptr inbounds float, ptr addrspace(1) %c, i64 %c.wide
  store float %sum7, ptr addrspace(1) %result
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
