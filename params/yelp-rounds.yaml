# What rounds of training on the model's own rewrites add (`best` has one), and another verifier.
name: yelp
task: yelp
scale: cpu
notebooks: [20_train, 30_revise]
sliders: {lambda_c: 0.9, beta: 0.95}
variants:
  no-rounds: {redraft_rounds: 0}
  two-rounds: {redraft_rounds: 2}
  half-flips: {half_flips: true}
