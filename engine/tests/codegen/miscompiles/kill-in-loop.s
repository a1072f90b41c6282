; -mtriple=amdgcn -mcpu=gfx900
discard:
	s_mov_b64 s[0:1], exec
	v_cmp_ngt_f32_e32 vcc, 2.0, v0
	s_and_saveexec_b64 s[2:3], vcc
	s_xor_b64 s[2:3], exec, s[2:3]
	s_cbranch_execz .LBB0_4
.LBB0_1:
	s_andn2_b64 s[0:1], s[0:1], exec
	s_cbranch_scc0 .LBB0_7
	s_mov_b64 exec, 0
	s_cbranch_execnz .LBB0_1
.LBB0_4:
	s_andn2_saveexec_b64 s[0:1], s[2:3]
	s_cbranch_execz .LBB0_6
	exp mrt0 v0, off, off, off done vm
.LBB0_6:
	s_endpgm
.LBB0_7:
	s_mov_b64 exec, 0
	exp null off, off, off, off done vm
	s_endpgm

