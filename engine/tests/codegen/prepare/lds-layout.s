; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
kernel:
	v_mov_b32_e32 v0, 1
	v_mov_b32_e32 v1, 0
	ds_write_b16 v1, v0 offset:8
	v_mov_b32_e32 v0, 2
	ds_write_b64 v1, v[0:1]
	v_mov_b32_e32 v0, 3
	v_mov_b32_e32 v1, 16
	ds_write_b32 v1, v0
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
kernel:
	v_mov_b16_e32 v0.l, 1
	v_dual_mov_b32 v2, 0 :: v_dual_mov_b32 v1, 2
	v_dual_mov_b32 v3, 3 :: v_dual_mov_b32 v4, 16
	ds_store_b16 v2, v0 offset:8
	ds_store_b64 v2, v[1:2]
	ds_store_b32 v4, v3
	s_endpgm

