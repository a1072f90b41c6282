; -mtriple=amdgcn -mcpu=verde
field:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_bfe_u32 v0, v0, 5, 7
	s_setpc_b64 s[30:31]
merge_under_mask:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_bfi_b32 v0, v0, v1, v2
	s_setpc_b64 s[30:31]
swap_bytes:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_alignbit_b32 v1, v0, v0, 8
	v_alignbit_b32 v0, v0, v0, 24
	s_mov_b32 s4, 0xff00ff
	v_bfi_b32 v0, s4, v0, v1
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx900
field:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_bfe_u32 v0, v0, 5, 7
	s_setpc_b64 s[30:31]
merge_under_mask:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_bfi_b32 v0, v0, v1, v2
	s_setpc_b64 s[30:31]
swap_bytes:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s4, 0x10203
	v_perm_b32 v0, 0, v0, s4
	s_setpc_b64 s[30:31]

