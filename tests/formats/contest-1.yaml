format: 1
title: Spring 2030
scoring: gpucodeforces
gpu: H100 PCIe
opens: 2030-01-01 18:00+08:00
closes: 2030-01-31
organisers: [A, "@b"]
