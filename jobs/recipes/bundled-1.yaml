# The bundled model, stage 1: a short run from ImageNet weights, whose false alarms stage 2 then studies.
model: pointrend
preset: compact
max_steps: 1200
validate_every_steps: 1200
objective: iou
interval: [0.1, 0.9]
terms: >-
  Research use only. These weights were trained on public photos that are licensed for non-commercial
  research and education; for other use, train your own.
optimiser: {name: muon, learning_rate: 0.003}
pointrend_loss: {background_weight: 1.3, centre_line_weight: 0.07}
crops:
  crack_share: 0.5
  centre_line_tolerance_px: 4
  set_weights: {cracksight: 0.56, deepcrack537: 0.31, cracktree260: 0.05, crackls315: 0.04, crack-free: 0.04}
  augment: {enlarge_share: 0.15, distractor_share: 0.4, drawn_crack_share: 0.15}
