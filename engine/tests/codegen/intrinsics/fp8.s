; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
widen:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cvt_f32_fp8_sdwa v0, v0 src0_sel:BYTE_2
	s_setpc_b64 s[30:31]
narrow:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cvt_pk_bf8_f32 v2, v0, v1 op_sel:[0,0,1]
	s_nop 0
	v_mov_b32_e32 v0, v2
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200
widen:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_cvt_f32_fp8_e64 v0, v0 byte_sel:2
	s_setpc_b64 s[30:31]
narrow:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_cvt_pk_bf8_f32 v2, v0, v1 op_sel:[0,0,1]
	s_delay_alu instid0(VALU_DEP_1)
	v_mov_b32_e32 v0, v2
	s_setpc_b64 s[30:31]

