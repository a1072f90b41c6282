; llc 22 reads the low element as a byte extended to 32 bits, so that its sign spills into the high element.
; OWN: -mtriple=amdgcn -mcpu=tonga
define <2 x i16> @high_bytes(<2 x i16> %pair) {
  %bytes = ashr <2 x i16> %pair, splat (i16 8)
  ret <2 x i16> %bytes
}
