# The training of Chu, Chen and Deng's probability-map point rendering, section 4.3. Needs a GPU.
model: pointrend
preset: paper
max_steps: 48000  # 800 passes over the paper's 480 photos; --max-steps scales the schedule with it
batch_size: 8
average_decay: 0
objective: iou
interval: [0.3, 0.8]
optimiser:
  name: adam
  learning_rate: 0.001
  weight_decay: 0.0001
  warmup_steps: 0
  # Down by 0.0001 every 10 epochs. That would reach zero at epoch 100, so it stays at the last value above.
  stairs: {0.0125: 0.9, 0.025: 0.8, 0.0375: 0.7, 0.05: 0.6, 0.0625: 0.5, 0.075: 0.4, 0.0875: 0.3, 0.1: 0.2, 0.1125: 0.1}
  max_gradient_norm: null
crops:
  side_px: 256
  crack_share: 0
  augment:  # crop, flip, rotate and gamma
    warp_share: 0.5
    zoom: [1, 1]
    gamma: 1.4
    colour_share: 0
    camera_share: 0
pointrend_loss:  # cross-entropy alone, on points drawn as PointRend draws them
  background_weight: 1
  dice_weight: 0
  centre_line_weight: 0
  point_weight: 1
  candidates_per_point: 3
  uncertain_share: 0.75
