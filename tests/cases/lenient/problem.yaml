tolerance:
  relative: 1e-2
  share: 0.01
