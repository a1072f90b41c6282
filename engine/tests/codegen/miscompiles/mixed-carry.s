; -mtriple=amdgcn -mcpu=gfx1100
count:
	s_load_b128 s[0:3], s[4:5], 0x24
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s2
	s_cmpk_lg_i32 s3, 0x4d
	s_cselect_b32 s2, -1, 0
	ds_load_b32 v0, v0
	s_waitcnt lgkmcnt(0)
	v_cmp_neq_f32_e32 vcc_lo, 0x40400000, v0
	v_mov_b32_e32 v0, 0
	s_xor_b32 s2, vcc_lo, s2
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
	s_and_b32 s2, s2, exec_lo
	s_addc_u32 s2, s3, 0
	v_mov_b32_e32 v1, s2
	global_store_b32 v0, v1, s[0:1]
	s_endpgm

