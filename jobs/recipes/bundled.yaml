# The bundled model, from random weights. docs/model-card.md has the command.
model: pointrend
preset: steady
max_steps: 17600
mine_every_steps: 4400
validate_every_steps: 17600
compile: true
objective: cliou
interval: [0.1, 1.0]
threshold: 0.35
link_threshold: 0.1
terms: >-
  Research use only. These weights were trained on public photos that are licensed for non-commercial
  research and education; for other use, train your own.
held_out: [
  # Whole surfaces of CrackSight, and the two photos that overlap its val.
  "*0395.jpg", "*0402.jpg", "*0432.jpg", "*0508.jpg", "*0533.jpg", "*0638.jpg", "*0661.jpg", "*0582.jpg",
  "*0629.jpg", "*0663.jpg",
  # About a fifth of the clutter's scenes.
  "bridge-*[01]_?_*", "sdnet-*[01]_r*", "graffiti-*[01].jpg", "cables-*[01].jpg",
]
judge: {zooms: [1, 0.7, 1.3, 3], min_belief: 0.5}  # at 3, it meets real cracks that are very wide
optimiser: {name: muon, learning_rate: 0.004}
pointrend_loss: {alarm_weight: 1.5}
crops:
  side_px: 320
  crack_share: 0.55
  hard_share: 0.6
  centre_line_tolerance_px: 4
  loosely_labelled: [cracksight, facades, drone-asphalt]
  set_weights: {
    cracksight: 29, deepcrack537: 17, clutter: 14, drone-concrete: 7, masonry: 7, facades: 6, bridge-wall: 5,
    bridge-deck: 4, drone-asphalt: 4, cracktree260: 3, crackls315: 2, crack-free: 2,
  }
  augment: {
    warp_share: 0.7, zoom: [0.55, 1.6], enlarge_share: 0.15, distractor_share: 0.25, drawn_crack_share: 0.12,
    weathered_share: 0.12, overlay_share: 0.2,
  }
