# Sentiment on Amazon. Add --set recipe=paper for the published method.
name: amazon
task: amazon
scale: cpu
recipe: best
notebooks: [10_data, 20_train, 30_revise]
presets:
  cpu: {max_sentences: 85000}
  paper/cpu: {epochs: 2, retrain_samples: 15000}
