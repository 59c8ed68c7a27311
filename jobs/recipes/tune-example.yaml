# A recipe with its own objective and search space, for `crackdist tune --config`.
model: pointrend
max_steps: 2000
objective: cliou
search:
  trials: 24
  space:
    optimiser.learning_rate: {low: 0.0003, high: 0.01, log: true}
    optimiser.name: {choices: [adamw, muon]}
    pointrend_loss.centre_line_weight: {low: 0, high: 0.5}
    interval.0: {low: 0.1, high: 0.4}  # alpha
    interval.1: {low: 0.6, high: 0.9}  # beta
