; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803
mixed:
	s_load_dword s5, s[8:9], 0x8
	s_load_dwordx2 s[0:1], s[8:9], 0x0
	s_load_dwordx2 s[2:3], s[8:9], 0x10
	s_add_i32 s12, s12, s17
	s_lshr_b32 flat_scratch_hi, s12, 8
	s_waitcnt lgkmcnt(0)
	s_lshr_b32 s4, s5, 16
	s_and_b32 s6, s5, 0xff
	s_bfe_i64 s[4:5], s[4:5], 0x100000
	s_add_u32 s4, s6, s4
	s_addc_u32 s5, 0, s5
	s_xor_b64 s[2:3], s[4:5], s[2:3]
	v_mov_b32_e32 v0, s0
	v_mov_b32_e32 v2, s2
	s_mov_b32 flat_scratch_lo, s13
	v_mov_b32_e32 v1, s1
	v_mov_b32_e32 v3, s3
	flat_store_dwordx2 v[0:1], v[2:3]
	s_endpgm
by_reference:
	s_load_dwordx2 s[0:1], s[8:9], 0x0
	s_load_dword s2, s[8:9], 0xc
	s_add_i32 s12, s12, s17
	s_mov_b32 flat_scratch_lo, s13
	s_lshr_b32 flat_scratch_hi, s12, 8
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s0
	v_mov_b32_e32 v1, s1
	v_mov_b32_e32 v2, s2
	flat_store_dword v[0:1], v2
	s_endpgm
hidden:
	s_load_dwordx2 s[0:1], s[8:9], 0x0
	s_load_dword s2, s[8:9], 0x8
	s_add_i32 s12, s12, s17
	s_mov_b32 flat_scratch_lo, s13
	s_lshr_b32 flat_scratch_hi, s12, 8
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s0
	v_mov_b32_e32 v1, s1
	v_mov_b32_e32 v2, s2
	flat_store_dword v[0:1], v2
	s_endpgm
last_three:
	s_load_dwordx4 s[0:3], s[8:9], 0x8
	s_load_dwordx2 s[4:5], s[8:9], 0x0
	s_add_i32 s12, s12, s17
	s_mov_b32 flat_scratch_lo, s13
	s_lshr_b32 flat_scratch_hi, s12, 8
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s1
	v_mov_b32_e32 v1, s2
	v_sad_u8 v2, s0, v0, v1
	v_mov_b32_e32 v0, s4
	v_mov_b32_e32 v1, s5
	flat_store_dword v[0:1], v2
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
mixed:
	s_clause 0x2
	s_load_b32 s6, s[4:5], 0x8
	s_load_b64 s[0:1], s[4:5], 0x10
	s_load_b64 s[2:3], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	s_lshr_b32 s4, s6, 16
	s_and_b32 s6, s6, 0xff
	s_bfe_i64 s[4:5], s[4:5], 0x100000
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
	s_add_u32 s4, s6, s4
	s_addc_u32 s5, 0, s5
	s_xor_b64 s[0:1], s[4:5], s[0:1]
	v_mov_b32_e32 v2, 0
	v_dual_mov_b32 v0, s0 :: v_dual_mov_b32 v1, s1
	global_store_b64 v2, v[0:1], s[2:3]
	s_endpgm
by_reference:
	s_clause 0x1
	s_load_b32 s2, s[4:5], 0xc
	s_load_b64 s[0:1], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, s2
	global_store_b32 v0, v1, s[0:1]
	s_endpgm
hidden:
	s_clause 0x1
	s_load_b32 s2, s[4:5], 0x8
	s_load_b64 s[0:1], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, s2
	global_store_b32 v0, v1, s[0:1]
	s_endpgm
last_three:
	s_clause 0x1
	s_load_b128 s[0:3], s[4:5], 0x8
	s_load_b64 s[4:5], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	v_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v0, s2
	s_delay_alu instid0(VALU_DEP_1)
	v_sad_u8 v0, s0, s1, v0
	global_store_b32 v1, v0, s[4:5]
	s_endpgm

