# Sentiment confounded with the closing mark: Tables 1 and 2 of the confounder paper.
name: punctuation
task: punctuation
scale: cpu
method: guided
classifier: bag
notebooks: [60_confounded_data, 62_classifiers, 64_confounded_training, 66_confounded_transfer]
variants:
  erm: {guide: erm}
  style-only: {guide: style}
  he2020: {guide: language}
  krishna2020: {guide: paraphrase}  # needs the `pretrained` extra
  best: {method: reviser, recipe: best}
presets:
  guided/cpu: {max_sentences: 70000, vocabulary: 3000, penalties: [100, 1000, 3000], irm_steps: 1500, reconstruction_noise: 0.15, transfer_steps: 800, batch_size: 32, paraphrases: 1000, style_weight: 4, orthogonal_weight: 4, back_translation_weight: 4}
  best/cpu:
    half_flips: true
    max_sentences: 70000
    epochs: 1.5
    language_epochs: 1.5
    redraft_rounds: 0
    # Chosen on the dev split of categories. The language model is confounded too, so it counts for less than on Yelp.
    sliders: {lambda_c: 0.4, beta: 0.97, step_size: 0.42, hold: 2}
    search: {already: 3.0, fluency: 0.5, leftover: 2.0}
  cpu: {judge_minutes: 2.5}
