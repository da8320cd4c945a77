format: 1
title: Cosine embedding loss
statement: |
  x1 and x2 are float32 tensors of shape [32, 64, 56, 56], and target holds 32 floats, each 1 or -1.
  Let c be the cosine between x1[i] and x2[i], each taken as one vector. The loss of pair i is 1 - c where
  target[i] is 1, and max(0, c - margin) where it is -1. Return the mean loss as a float32 tensor with no axes.
  ModelNew is built with the margin, 0.5.
