# A search in which each trial fills one GPU, with the crops of gpu-train.yaml. `train` takes it too, for one card.
model: pointrend
preset: steady
max_steps: 4000
batch_size: 32
optimiser:
  learning_rate: 0.004
crops:
  side_px: 384
search:
  trials: 24
