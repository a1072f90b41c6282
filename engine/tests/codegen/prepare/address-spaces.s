; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
from_lds:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b64 s[4:5], src_shared_base
	v_mov_b32_e32 v1, s5
	v_cmp_ne_u32_e32 vcc, -1, v0
	v_cndmask_b32_e32 v1, 0, v1, vcc
	v_cndmask_b32_e32 v0, 0, v0, vcc
	flat_load_dword v0, v[0:1] offset:12
	s_waitcnt vmcnt(0) lgkmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200
from_lds:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_cmp_ne_u32_e32 vcc_lo, -1, v0
	s_mov_b64 s[0:1], src_shared_base
	s_wait_alu depctr_sa_sdst(0) depctr_va_vcc(0)
	v_cndmask_b32_e64 v1, 0, s1, vcc_lo
	v_cndmask_b32_e32 v0, 0, v0, vcc_lo
	flat_load_b32 v0, v[0:1] offset:12
	s_wait_loadcnt_dscnt 0x0
	s_setpc_b64 s[30:31]

