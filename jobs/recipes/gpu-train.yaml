# Point rendering on four GPUs, at 32 crops a card. For another number of cards, scale batch_size with it.
model: pointrend
preset: steady
max_steps: 20000
batch_size: 128
validate_every_steps: 2000
optimiser:
  learning_rate: 0.004
crops:
  side_px: 384
