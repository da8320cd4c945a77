limits:
  memory_mib: 2000
rank_pytorch: true
