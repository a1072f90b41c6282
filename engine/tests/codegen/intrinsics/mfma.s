; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
from_zero:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mfma_f32_4x4x1f32 a[0:3], v0, v1, 0
	s_nop 4
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	v_accvgpr_read_b32 v2, a2
	v_accvgpr_read_b32 v3, a3
	s_setpc_b64 s[30:31]
broadcast:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_accvgpr_write_b32 a0, v2
	v_accvgpr_write_b32 a1, v3
	v_accvgpr_write_b32 a2, v4
	v_accvgpr_write_b32 a3, v5
	s_nop 1
	v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3] cbsz:1 abid:2 blgp:3
	s_nop 4
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	v_accvgpr_read_b32 v2, a2
	v_accvgpr_read_b32 v3, a3
	s_setpc_b64 s[30:31]
shared_accumulator:
	s_load_dwordx4 s[16:19], s[8:9], 0x0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s18
	s_load_dwordx16 s[0:15], s[16:17], 0x0
	v_mov_b32_e32 v1, s19
	s_waitcnt lgkmcnt(0)
	v_accvgpr_write_b32 a0, s0
	v_accvgpr_write_b32 a1, s1
	v_accvgpr_write_b32 a2, s2
	v_accvgpr_write_b32 a3, s3
	v_accvgpr_write_b32 a4, s4
	v_accvgpr_write_b32 a5, s5
	v_accvgpr_write_b32 a6, s6
	v_accvgpr_write_b32 a7, s7
	v_accvgpr_write_b32 a8, s8
	v_accvgpr_write_b32 a9, s9
	v_accvgpr_write_b32 a10, s10
	v_accvgpr_write_b32 a11, s11
	v_accvgpr_write_b32 a12, s12
	v_accvgpr_write_b32 a13, s13
	v_accvgpr_write_b32 a14, s14
	v_accvgpr_write_b32 a15, s15
	s_nop 1
	v_mfma_f32_16x16x1f32 a[0:15], v0, v1, a[0:15]
	v_mov_b32_e32 v0, 0
	v_mfma_f32_16x16x1f32 a[16:31], v1, v1, a[0:15]
	s_nop 8
	v_accvgpr_read_b32 v1, a15
	s_nop 0
	v_accvgpr_read_b32 v2, a16
	v_add_f32_e32 v1, v1, v2
	global_store_dword v0, v1, s[16:17]
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
from_zero:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0
	s_nop 3
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	v_accvgpr_read_b32 v2, a2
	v_accvgpr_read_b32 v3, a3
	s_setpc_b64 s[30:31]
broadcast:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_accvgpr_write_b32 a0, v2
	v_accvgpr_write_b32 a1, v3
	v_accvgpr_write_b32 a2, v4
	v_accvgpr_write_b32 a3, v5
	s_nop 1
	v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3] cbsz:1 abid:2 blgp:3
	s_nop 3
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	v_accvgpr_read_b32 v2, a2
	v_accvgpr_read_b32 v3, a3
	s_setpc_b64 s[30:31]
shared_accumulator:
	s_load_dwordx4 s[16:19], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s18
	s_load_dwordx16 s[0:15], s[16:17], 0x0
	v_mov_b32_e32 v1, s19
	s_waitcnt lgkmcnt(0)
	v_accvgpr_write_b32 a0, s0
	v_accvgpr_write_b32 a1, s1
	v_accvgpr_write_b32 a2, s2
	v_accvgpr_write_b32 a3, s3
	v_accvgpr_write_b32 a4, s4
	v_accvgpr_write_b32 a5, s5
	v_accvgpr_write_b32 a6, s6
	v_accvgpr_write_b32 a7, s7
	v_accvgpr_write_b32 a8, s8
	v_accvgpr_write_b32 a9, s9
	v_accvgpr_write_b32 a10, s10
	v_accvgpr_write_b32 a11, s11
	v_accvgpr_write_b32 a12, s12
	v_accvgpr_write_b32 a13, s13
	v_accvgpr_write_b32 a14, s14
	v_accvgpr_write_b32 a15, s15
	s_nop 1
	v_mfma_f32_16x16x1_4b_f32 a[0:15], v0, v1, a[0:15]
	v_mov_b32_e32 v0, 0
	v_mfma_f32_16x16x1_4b_f32 a[16:31], v1, v1, a[0:15]
	s_nop 7
	v_accvgpr_read_b32 v1, a15
	s_nop 0
	v_accvgpr_read_b32 v2, a16
	v_add_f32_e32 v1, v1, v2
	global_store_dword v0, v1, s[16:17]
	s_endpgm

