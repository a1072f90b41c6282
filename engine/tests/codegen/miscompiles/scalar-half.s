; -mtriple=amdgcn -mcpu=gfx1100
funnel:
	v_alignbit_b32 v0, s0, v0, s1

