; -mtriple=amdgcn -mcpu=gfx1250
addend:
	s_wait_loadcnt_dscnt 0x0
	s_wait_kmcnt 0x0
	s_mov_b64 s[0:1], 0x400921fb54442d18
	s_delay_alu instid0(SALU_CYCLE_1)
	v_fma_f64 v[0:1], -v[0:1], v[2:3], s[0:1]
	s_set_pc_i64 s[30:31]
factor:
	s_wait_loadcnt_dscnt 0x0
	s_wait_kmcnt 0x0
	s_mov_b64 s[0:1], 0x400921fb54442d18
	s_delay_alu instid0(SALU_CYCLE_1)
	v_mul_f64_e64 v[0:1], |v[0:1]|, s[0:1]
	s_set_pc_i64 s[30:31]

