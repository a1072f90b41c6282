; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
copy:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_load_dwordx4 v[4:7], v[2:3], off offset:16
	global_load_dwordx4 v[8:11], v[2:3], off
	s_waitcnt vmcnt(1)
	global_store_dwordx4 v[0:1], v[4:7], off offset:16
	s_waitcnt vmcnt(1)
	global_store_dwordx4 v[0:1], v[8:11], off
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
clear:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v1, 0
	v_mov_b32_e32 v2, v1
	ds_write_b64 v0, v[1:2]
	s_waitcnt lgkmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
copy:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_clause 0x1
	global_load_b128 v[4:7], v[2:3], off offset:16
	global_load_b128 v[8:11], v[2:3], off
	s_waitcnt vmcnt(1)
	global_store_b128 v[0:1], v[4:7], off offset:16
	s_waitcnt vmcnt(0)
	global_store_b128 v[0:1], v[8:11], off
	s_setpc_b64 s[30:31]
clear:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v1, 0
	s_delay_alu instid0(VALU_DEP_1)
	v_mov_b32_e32 v2, v1
	ds_store_b64 v0, v[1:2]
	s_waitcnt lgkmcnt(0)
	s_setpc_b64 s[30:31]

