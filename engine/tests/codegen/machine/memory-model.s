; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700
hand_over:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v4, 5
	flat_store_dword v[0:1], v4
	v_mov_b32_e32 v0, 1
	s_waitcnt vmcnt(0)
	flat_store_dword v[2:3], v0
	flat_load_dword v0, v[2:3] glc
	s_waitcnt vmcnt(0)
	buffer_wbinvl1_vol
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
hand_over:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v4, 5
	global_store_dword v[0:1], v4, off
	v_mov_b32_e32 v0, 1
	s_waitcnt vmcnt(0)
	global_store_dword v[2:3], v0, off
	global_load_dword v0, v[2:3], off glc
	s_waitcnt vmcnt(0)
	buffer_invl2
	buffer_wbinvl1_vol
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
hand_over:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v4, 5
	global_store_dword v[0:1], v4, off
	v_mov_b32_e32 v0, 1
	buffer_wbl2 sc1
	s_waitcnt vmcnt(0)
	global_store_dword v[2:3], v0, off sc1
	global_load_dword v0, v[2:3], off sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
hand_over:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v4, 5
	v_mov_b32_e32 v5, 1
	global_store_dword v[0:1], v4, off
	s_waitcnt_vscnt null, 0x0
	global_store_dword v[2:3], v5, off
	global_load_dword v0, v[2:3], off glc dlc
	s_waitcnt vmcnt(0)
	buffer_gl1_inv
	buffer_gl0_inv
	s_waitcnt_vscnt null, 0x0
	buffer_gl0_inv
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200
hand_over:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_dual_mov_b32 v4, 5 :: v_dual_mov_b32 v5, 1
	global_store_b32 v[0:1], v4, off
	s_wait_storecnt 0x0
	global_store_b32 v[2:3], v5, off scope:SCOPE_DEV
	global_load_b32 v0, v[2:3], off scope:SCOPE_SYS
	s_wait_loadcnt 0x0
	global_inv scope:SCOPE_SYS
	s_wait_loadcnt 0x0
	s_wait_storecnt 0x0
	global_inv scope:SCOPE_SE
	s_setpc_b64 s[30:31]

