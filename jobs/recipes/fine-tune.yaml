# Adapts a trained model to your own photos. --start-from names any other model file, of either kind.
# The result keeps the terms of the model that it came from.
start_from: bundled
max_steps: 1000
validate_every_steps: 250
optimiser:
  learning_rate: 0.0005
crops:
  hard_share: 0.3  # of the crops that are not on a crack, these go where the starting model raises false alarms
