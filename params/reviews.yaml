# Trains the shipped `reviews` from pairs/. It downloads google/flan-t5-small, and needs the `pretrained` extra.
# Add --set shipped=true to score the one that ships.
name: yelp
task: yelp
scale: cpu
recipe: fluent
notebooks: [20_train, 30_revise]
sliders: {lambda_c: 1.5, beta: 0.8}  # chosen on dev
presets:
  cpu: {minutes: 170}
