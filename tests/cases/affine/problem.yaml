limits:
  memory_mib: 2000
