format: 1
title: Softplus
statement: |
  x is a float32 tensor of shape [16, 16, 64, 64]. Return log(1 + exp(beta * x)) / beta for each element,
  or x itself where beta * x is above the threshold. ModelNew is built with beta, 1, and the threshold, 20.

  It is timed on normal values with a standard deviation of 3. It is also checked, at the same shape, with a standard
  deviation of 50: values reach about ±250, where exp overflows or underflows in float32.
