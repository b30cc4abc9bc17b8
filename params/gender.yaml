# Reviewer gender on Yelp. Add --set recipe=paper for the published method.
name: gender
task: gender
scale: cpu
recipe: best
notebooks: [10_data, 20_train, 30_revise]
presets:
  cpu: {max_sentences: 90000}
  best/cpu: {max_sentences: 50000, epochs: 1, language_epochs: 1, redraft_rounds: 0, sliders: {lambda_c: 0.9, beta: 0.8}}
  paper/cpu:
    sliders: {lambda_c: 0.03, beta: 0.9, content: nouns}
    settings:
      content: {beta: 0.8}
      style: {lambda_c: 0.0, beta: 0.99}
