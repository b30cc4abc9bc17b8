# Sentiment confounded with the closing mark: Tables 1 and 2 of the confounder paper.
# Its `paper` model ships as `punctuation-paper`.
name: punctuation
task: punctuation
scale: cpu
method: guided
classifier: bag
notebooks: [60_confounded_data, 62_classifiers, 64_confounded_training, 66_confounded_transfer]
variants:
  paper-seed-1: {seed: 1}
  paper-seed-2: {seed: 2}
  erm: {guide: erm}
  style-only: {guide: style}
  # With `style-only`, these switch off each term of equation 9 in turn.
  no-style: {style_weight: 0}
  no-language: {language_weight: 0}
  no-back-translation: {back_translation_weight: 0}
  he2020: {guide: language}
  krishna2020: {guide: paraphrase}  # needs the `pretrained` extra
  best: {method: reviser, recipe: best}
presets:
  guided/cpu: {max_sentences: 70000, vocabulary: 3000, penalties: [10, 100, 1000], irm_steps: 400, reconstruction_noise: 0.15, transfer_steps: 600, paraphrases: 1000, style_weight: 1.5, orthogonal_weight: 4, back_translation_weight: 4}
  best/cpu:
    half_flips: true
    max_sentences: 70000
    epochs: 1.5
    language_epochs: 1.5
    redraft_sentences: 15000  # only its own rewrites show it a complaint that ends in "!"
    # Chosen on dev. The language model is confounded too, so it counts for less than on Yelp.
    sliders: {lambda_c: 0.9, beta: 0.99, step_size: 0.4, hold: 2}
    search: {already: 5.0, fluency: 0.8, leftover: 1.0, unease: 0.8}
  cpu: {judge_minutes: 2.5}
