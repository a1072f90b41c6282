; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
first:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_readfirstlane_b32 s4, v0
	v_readfirstlane_b32 s5, v1
	v_mov_b32_e32 v0, s4
	v_mov_b32_e32 v1, s5
	s_setpc_b64 s[30:31]
shifted:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf
	s_setpc_b64 s[30:31]
permuted:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	ds_bpermute_b32 v0, v0, v1 offset:8
	s_waitcnt lgkmcnt(0)
	s_setpc_b64 s[30:31]
vote:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cmp_lt_i32_e32 vcc, 0, v0
	v_mov_b32_e32 v0, vcc_lo
	v_mov_b32_e32 v1, vcc_hi
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64
first:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_readfirstlane_b32 s0, v0
	v_readfirstlane_b32 s1, v1
	s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
	v_mov_b32_e32 v0, s0
	v_mov_b32_e32 v1, s1
	s_setpc_b64 s[30:31]
shifted:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf
	s_setpc_b64 s[30:31]
permuted:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	ds_bpermute_b32 v0, v0, v1 offset:8
	s_waitcnt lgkmcnt(0)
	s_setpc_b64 s[30:31]
vote:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cmp_lt_i32_e32 vcc, 0, v0
	v_mov_b32_e32 v0, vcc_lo
	v_mov_b32_e32 v1, vcc_hi
	s_setpc_b64 s[30:31]

