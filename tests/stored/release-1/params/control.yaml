# Keywords, length and sentiment in every combination: Table 5 of the revision paper.
# It scores the shipped model. Add --set recipe=paper for `yelp-paper`, or --set shipped=false for
# the model that params/yelp.yaml trained.
name: yelp
task: yelp
scale: cpu
recipe: best
presets:
  cpu: {shipped: true, notebooks: [40_control]}
  full: {notebooks: [40_control]}
  smoke: {notebooks: [20_train, 40_control]}
