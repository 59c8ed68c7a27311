# CrackFormer as `crackdist train --model crackformer` trains it by default: about half an hour of one core.
model: crackformer
preset: small
max_steps: 5500
batch_size: 8
objective: ods_2px
optimiser:
  name: muon
  learning_rate: 0.004
crops:
  side_px: 128
  crack_share: 0.7
crackformer_loss:
  background_weight: 1.1  # lambda
  crack_label: 0.5  # eta
  crack_share_floor: 0.15
  side_weights: [0.1, 0.1, 0.2, 0.4, 0.5, 1.0]  # S1 (coarsest) to S5, then the fusion
