# Ablations that the revision paper lacks. All four models get the same short training.
name: ablations
task: yelp
scale: cpu
recipe: paper
notebooks: [20_train, 30_revise]
variants:
  no-content-predictor: {bow_weight: 0, sliders: {lambda_c: 0, beta: 0.98}}
  no-retraining: {retrain_samples: 0}
  autoencoder: {kl_weight: 0}
sliders: {lambda_c: 0.03, beta: 0.98, content: nouns}
presets:
  cpu: {max_sentences: 50000, epochs: 1.5, vocabulary: 2000, embedding: 64, hidden: 128, latent: 64, learning_rate: 0.008, retrain_samples: 10000}
