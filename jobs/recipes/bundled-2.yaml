# The bundled model, stage 2: --start-from stage 1, whose false alarms become hard negatives.
max_steps: 4000
seed: 2
validate_every_steps: 4000
objective: iou
interval: [0.1, 0.9]
optimiser: {name: muon, learning_rate: 0.003}
pointrend_loss: {background_weight: 1.3, centre_line_weight: 0.07}
crops:
  crack_share: 0.5
  hard_share: 0.6
  centre_line_tolerance_px: 4
  set_weights: {cracksight: 0.56, deepcrack537: 0.31, cracktree260: 0.05, crackls315: 0.04, crack-free: 0.04}
  augment: {enlarge_share: 0.15, distractor_share: 0.4, drawn_crack_share: 0.15}
