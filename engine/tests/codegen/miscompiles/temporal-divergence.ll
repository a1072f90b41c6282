; A uniform counter leaves a divergent loop, and then the loop around that. Its copy to a VGPR stays in the inner one.
; OWN: -mtriple=amdgcn -mcpu=gfx90a
define i32 @last_turn(i32 %inner.limit, i32 %outer.limit) {
entry:
  br label %outer
outer:
  %round = phi i32 [ 0, %entry ], [ %round.next, %latch ]
  br label %inner
inner:
  %turn = phi i32 [ 0, %outer ], [ %turn.next, %inner ]
  %turn.next = add i32 %turn, 1
  %limit = xor i32 %inner.limit, %round
  %again = icmp ult i32 %turn, %limit
  br i1 %again, label %inner, label %latch
latch:
  %round.next = add i32 %round, 1
  %more = icmp ult i32 %round, %outer.limit
  br i1 %more, label %outer, label %exit
exit:
  ret i32 %turn
}
