; -mtriple=amdgcn-amd-amdpal -mcpu=gfx900
raw:
	buffer_load_dwordx2 v[0:1], v0, s[0:3], 0 offen offset:24 glc
	s_waitcnt vmcnt(0)
indexed:
	buffer_atomic_add v1, v0, s[0:3], 0 idxen
	s_endpgm

; -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200
raw:
	buffer_load_b64 v[0:1], v0, s[0:3], null offen offset:24 th:TH_LOAD_NT
	s_wait_loadcnt 0x0
indexed:
	buffer_atomic_add_u32 v1, v0, s[0:3], null idxen
	s_endpgm

