; -mtriple=amdgcn -mcpu=tonga
high_bytes:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_ashrrev_i32_e32 v1, 24, v0
	v_lshlrev_b32_e32 v1, 16, v1
	v_ashrrev_i16_e32 v0, 8, v0
	v_or_b32_e32 v0, v0, v1
	s_setpc_b64 s[30:31]

