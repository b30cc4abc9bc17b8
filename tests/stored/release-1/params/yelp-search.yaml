# The shipped `yelp` with one part of its search switched off at a time.
name: yelp
task: yelp
scale: cpu
presets:
  cpu: {shipped: true, notebooks: [45_ablations]}
  full: {notebooks: [45_ablations]}
  smoke: {notebooks: [20_train, 45_ablations]}
