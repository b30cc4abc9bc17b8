# The shipped `reviews` with one part switched off at a time. Needs the `pretrained` extra.
name: reviews-ablations
task: yelp
scale: cpu
recipe: fluent
presets:
  cpu: {shipped: true, test_rows: 300, pretrained_accuracy: true, notebooks: [45_ablations]}
  full: {notebooks: [45_ablations]}
  smoke: {notebooks: [20_train, 45_ablations]}
