# Point rendering as `crackdist train` trains it by default. Copy this and change what you need;
# docs/training.md lists every setting.
model: pointrend
preset: compact
max_steps: 4000
batch_size: 8
objective: iou
optimiser:
  name: muon
  learning_rate: 0.003
  weight_decay: 0.05
crops:
  side_px: 256
  crack_share: 0.55
pointrend_loss:
  background_weight: 1.0  # lambda
  dice_weight: 0.5
  centre_line_weight: 0.1
  point_weight: 0.5
