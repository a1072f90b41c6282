; -mtriple=amdgcn-amd-amdpal -mcpu=gfx900
element:
	v_lshlrev_b32_e32 v0, 2, v0
	buffer_load_dword v0, v0, s[0:3], 0 offen
	s_waitcnt vmcnt(0)

; -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200
element:
	v_lshlrev_b32_e32 v0, 2, v0
	buffer_load_b32 v0, v0, s[0:3], null offen
	s_wait_loadcnt 0x0

