# The training of "CrackFormer: Transformer Network for Fine-Grained Crack Detection", section 4. Needs a GPU.
# A batch of one takes one worker: raise batch_size to use more.
model: crackformer
preset: paper
max_steps: 132500  # 500 passes over CrackLS315's 265 photos; --max-steps scales the schedule with it
batch_size: 1
average_decay: 0
objective: ods_2px
validate_every_steps: 2650
optimiser:
  name: sgd  # with momentum 0.9
  learning_rate: 0.001
  weight_decay: 0
  warmup_steps: 0
  stairs: {0.04: 0.1, 0.1: 0.01, 0.2: 0.001}  # a tenth at epochs 20, 50 and 100 of 500
  max_gradient_norm: null
crops:
  side_px: 512
  crack_share: 0
  augment:  # crop, flip, rotate and gamma, and no resizing
    warp_share: 0.5
    zoom: [1, 1]
    gamma: 1.4
    colour_share: 0
    camera_share: 0
crackformer_loss:
  background_weight: 1.1
  crack_label: 0.5
  crack_share_floor: 0
  side_weights: [0.5, 0.5, 0.5, 0.75, 1.0, 1.0]
  reduction: weighted_mean  # with eq. 6's plain sum, this learning rate diverges within ten steps
