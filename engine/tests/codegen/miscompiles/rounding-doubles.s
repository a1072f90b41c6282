; -mtriple=amdgcn -mcpu=verde
floor:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_bfe_u32 v2, v1, 20, 11
	s_mov_b32 s4, -1
	v_add_i32_e32 v4, vcc, 0xfffffc01, v2
	s_mov_b32 s5, 0xfffff
	v_lshr_b64 v[2:3], s[4:5], v4
	v_and_b32_e32 v5, 0x80000000, v1
	v_bfi_b32 v3, v3, 0, v1
	v_bfi_b32 v2, v2, 0, v0
	v_cmp_gt_i32_e32 vcc, 0, v4
	v_cndmask_b32_e32 v3, v3, v5, vcc
	v_cmp_lt_i32_e64 s[4:5], 51, v4
	v_cndmask_b32_e64 v2, v2, 0, vcc
	v_cndmask_b32_e64 v3, v3, v1, s[4:5]
	v_cndmask_b32_e64 v2, v2, v0, s[4:5]
	v_add_f64 v[4:5], v[2:3], -1.0
	v_cmp_lt_f64_e32 vcc, v[0:1], v[2:3]
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v1, v3, v5, vcc
	s_setpc_b64 s[30:31]
ceiling:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_bfe_u32 v2, v1, 20, 11
	s_mov_b32 s4, -1
	v_add_i32_e32 v4, vcc, 0xfffffc01, v2
	s_mov_b32 s5, 0xfffff
	v_lshr_b64 v[2:3], s[4:5], v4
	v_and_b32_e32 v5, 0x80000000, v1
	v_bfi_b32 v3, v3, 0, v1
	v_bfi_b32 v2, v2, 0, v0
	v_cmp_gt_i32_e32 vcc, 0, v4
	v_cndmask_b32_e32 v3, v3, v5, vcc
	v_cmp_lt_i32_e64 s[4:5], 51, v4
	v_cndmask_b32_e64 v2, v2, 0, vcc
	v_cndmask_b32_e64 v3, v3, v1, s[4:5]
	v_cndmask_b32_e64 v2, v2, v0, s[4:5]
	v_add_f64 v[4:5], v[2:3], 1.0
	v_cmp_gt_f64_e32 vcc, v[0:1], v[2:3]
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v1, v3, v5, vcc
	s_setpc_b64 s[30:31]
nearest:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_ldexp_f64 v[0:1], v[0:1], -4
	s_brev_b32 s6, -2
	v_mov_b32_e32 v3, 0x43300000
	v_mov_b32_e32 v2, 0
	s_mov_b32 s4, -1
	s_mov_b32 s5, 0x432fffff
	v_bfi_b32 v3, s6, v3, v1
	v_add_f64 v[4:5], v[0:1], v[2:3]
	v_cmp_gt_f64_e64 vcc, |v[0:1]|, s[4:5]
	v_add_f64 v[2:3], v[4:5], -v[2:3]
	v_cndmask_b32_e32 v0, v2, v0, vcc
	v_bfi_b32 v2, s6, v3, v1
	v_cndmask_b32_e32 v1, v2, v1, vcc
	s_setpc_b64 s[30:31]

