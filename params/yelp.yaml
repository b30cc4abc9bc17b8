name: yelp
task: yelp
scale: cpu
recipe: best
notebooks: [10_data, 20_train, 30_revise]
presets:
  best/cpu: {sliders: {lambda_c: 0.75, beta: 0.95}}
