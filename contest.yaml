format: 1
title: judge
scoring: speed
gpu: H200
