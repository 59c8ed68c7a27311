# The bundled model, stage 3: --start-from stage 2, with its false alarms mined afresh.
max_steps: 6200
seed: 3
validate_every_steps: 6200
objective: iou
interval: [0.1, 1.0]
optimiser: {name: muon, learning_rate: 0.002}
pointrend_loss: {background_weight: 1.0, centre_line_weight: 0.1}
crops:
  crack_share: 0.5
  hard_share: 0.6
  centre_line_tolerance_px: 4
  set_weights: {cracksight: 0.56, deepcrack537: 0.31, cracktree260: 0.05, crackls315: 0.04, crack-free: 0.04}
  augment: {enlarge_share: 0.15, distractor_share: 0.4, drawn_crack_share: 0.25}
