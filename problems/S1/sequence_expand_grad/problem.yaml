format: 1
title: Gradient of sequence expand
statement: |
  A matrix x of shape [rows, width] holds n sequences. x_lod and ref_lod are int64 tensors of n + 1 offsets, which
  start at 0 and never fall. Sequence i is rows x_lod[i] to x_lod[i + 1] - 1 of x, so its length is
  x_lod[i + 1] - x_lod[i]. Expanding x writes out the whole of sequence i, ref_lod[i + 1] - ref_lod[i] times over, for
  each i in turn. grad is the gradient of that expansion: contiguous, with width columns and a row for each row written.

  forward takes grad, x_lod, ref_lod and rows, a Python int equal to x_lod[n]. The three tensors are on the device.
  Return the gradient of x, of shape [rows, width] and grad's dtype: each row is the sum of the rows of grad that stand
  for its copies, or zeros if it has none. For example, x_lod [0, 2, 3] and ref_lod [0, 2, 5] turn the one-column grad
  [a, b, c, d, e, f, g] into [a + c, b + d, e + f + g]. ModelNew is built with no arguments.

  It is timed in float32 on standard normal values, with n 1024, width 128, rows 16896 and 76032 rows of grad. Each pair
  of a length from 1 to 32 and a repeat count from 1 to 8 occurs four times, in a new order for each call.
  It is also checked in float64, int32 and int64, with n from 1 to 2500, widths from 1 to 1030, lengths from 0 to 1100
  and repeat counts from 0 to 300. grad may have no rows. Integer sums must be exact: they never overflow, but the
  values are too large for the floating type of the same size to hold.
