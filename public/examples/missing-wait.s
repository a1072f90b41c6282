; The editor takes assembly too, and each pane reads it as its own target would.
; The second load has no wait, and gfx1100 has no v_pk_mul_f32.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.type	scale,@function
scale:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	v_lshlrev_b32_e32 v4, 3, v0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx2 v[0:1], v4, s[4:5]
	global_load_dwordx2 v[2:3], v4, s[6:7]
	s_waitcnt vmcnt(1)
	v_pk_mul_f32 v[0:1], v[0:1], v[0:1]
	v_add_f32_e32 v0, v0, v2
	global_store_dwordx2 v4, v[0:1], s[4:5]
	s_endpgm
