; Under HasMADIntraFwdBug (gfx11) the result of v_mad_u64_u32 may not overlap its sources,
; which costs copies that gfx10 and gfx12 do without.
define i64 @row_address(i32 %row, i32 %pitch, i64 %base) {
  %row64 = zext i32 %row to i64
  %pitch64 = zext i32 %pitch to i64
  %offset = mul i64 %row64, %pitch64
  %address = add i64 %offset, %base
  ret i64 %address
}
