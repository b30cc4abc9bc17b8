# Both recipes on Yelp over three seeds.
name: sweep-yelp
task: yelp
scale: cpu
notebooks: [20_train, 30_revise]
presets:
  best: {sliders: {lambda_c: 0.9, beta: 0.95}}
  paper: {sliders: {lambda_c: 0.01, beta: 0.99, step_size: 1.3, content: nouns}}
grid:
  recipe: [best, paper]
  seed: [0, 1, 2]
