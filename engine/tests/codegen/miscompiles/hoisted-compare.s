; -mtriple=amdgcn -mcpu=gfx906
twice:
	s_cmpk_lg_i32 s3, 0x100
	s_mov_b64 s[4:5], -1
	s_cbranch_scc0 .LBB0_4
	s_cmp_lg_u32 s2, 0
	s_cbranch_scc1 .LBB0_3
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 2
	global_store_dword v0, v1, s[0:1]
	s_waitcnt vmcnt(0)
.LBB0_3:
	s_mov_b64 s[4:5], 0
.LBB0_4:
	s_andn2_b64 vcc, exec, s[4:5]
	s_cbranch_vccnz .LBB0_6
	s_cmp_lg_u32 s2, 0
	s_cbranch_scc0 .LBB0_7
.LBB0_6:
	s_endpgm
.LBB0_7:
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 1
	global_store_dword v0, v1, s[0:1]
	s_waitcnt vmcnt(0)
	s_endpgm

