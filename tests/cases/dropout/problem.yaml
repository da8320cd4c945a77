mode: train
