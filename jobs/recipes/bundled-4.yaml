# The bundled model, stage 4: --start-from the mean of stages 2 and 3, at a lower rate.
max_steps: 1300
seed: 4
validate_every_steps: 1300
objective: iou
interval: [0.25, 1.0]
optimiser: {name: muon, learning_rate: 0.0008}
pointrend_loss: {background_weight: 1.0, centre_line_weight: 0.1}
crops:
  crack_share: 0.45
  hard_share: 0.6
  centre_line_tolerance_px: 4
  set_weights: {cracksight: 0.56, deepcrack537: 0.31, cracktree260: 0.05, crackls315: 0.04, crack-free: 0.04}
  augment: {enlarge_share: 0.15, distractor_share: 0.55, drawn_crack_share: 0.25}
