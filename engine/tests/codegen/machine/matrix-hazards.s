; -mtriple=amdgcn -mcpu=gfx908
twice:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_accvgpr_write_b32 a0, v2
	v_accvgpr_write_b32 a1, v3
	v_accvgpr_write_b32 a2, v4
	v_accvgpr_write_b32 a3, v5
	s_nop 0
	v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3]
	v_mfma_f32_16x16x4f32 a[0:3], v1, v0, a[0:3]
	s_nop 9
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	v_accvgpr_read_b32 v2, a2
	v_accvgpr_read_b32 v3, a3
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx90a
twice:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_accvgpr_write_b32 a0, v2
	v_accvgpr_write_b32 a1, v3
	v_accvgpr_write_b32 a2, v4
	v_accvgpr_write_b32 a3, v5
	s_nop 1
	v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3]
	v_mfma_f32_16x16x4f32 a[0:3], v1, v0, a[0:3]
	s_nop 10
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	v_accvgpr_read_b32 v2, a2
	v_accvgpr_read_b32 v3, a3
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx942
twice:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_accvgpr_write_b32 a0, v2
	v_accvgpr_write_b32 a1, v3
	v_accvgpr_write_b32 a2, v4
	v_accvgpr_write_b32 a3, v5
	s_nop 1
	v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[0:3]
	v_mfma_f32_16x16x4_f32 a[0:3], v1, v0, a[0:3]
	s_nop 9
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	v_accvgpr_read_b32 v2, a2
	v_accvgpr_read_b32 v3, a3
	s_setpc_b64 s[30:31]

