format: 1
title: SwiGLU
statement: |
  x is a float32 tensor of shape [4096, 4096]. Split each row into a first half g and a second half v.
  Return silu(g) * v, of shape [4096, 2048], where silu(g) = g / (1 + exp(-g)).

  It is timed on standard normal values. It is also checked, at the same shape, with a standard deviation of 40:
  values reach about ±200, where exp overflows or underflows in float32.
