format: 1
title: Top k
statement: Return the largest values.
mode: train
tolerance:
  relative: 0.001
  share: 0.02
limits:
  time_s: 30
  memory_mib: 4096
  gpu_memory_mib: 16384
rank_pytorch: true
