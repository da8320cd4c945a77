format: 1
title: Fused multi-head cross attention
statement: |
  q has shape [batch, seq_q, heads * d] and kv has shape [batch, seq_kv, heads * 2 * d]. Both are contiguous float16.
  A row of q holds the d values of each head in turn. A row of kv holds, for each head in turn, d values of K and
  then d values of V. For each batch item and head, compute softmax(Q K^T / sqrt(d)) V, with the softmax over the
  seq_kv keys and no mask. Return a float16 tensor with the shape and layout of q.
  ModelNew is built with the number of heads, 10, and forward takes q and kv.

  It is timed at batch 8, seq_q 4096, seq_kv 77 and d 64, on standard normal values.
  It is also checked with d of 64, 128 and 256, seq_kv from 1 to 128, and smaller batch and seq_q down to 1. Lengths
  may be odd. In one check the scaled scores reach about 260 in size, and some queries have none above -120.
  Keep the scores and the sums in float32. The probabilities may be rounded to float16.
