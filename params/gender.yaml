# Reviewer gender on Yelp. Add --set recipe=paper for the published method.
name: gender
task: gender
scale: cpu
recipe: best
notebooks: [10_data, 20_train, 30_revise]
presets:
  cpu: {max_sentences: 90000, language_epochs: 1}
  paper/cpu: {epochs: 1.5, retrain_samples: 15000}
