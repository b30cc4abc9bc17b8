# Sentiment confounded with product category: Tables 4 and 7 of the confounder paper.
name: categories
task: categories
scale: cpu
method: guided
classifier: cnn
notebooks: [60_confounded_data, 62_classifiers, 64_confounded_training, 66_confounded_transfer]
variants:
  paper-seed-1: {seed: 1}
  paper-seed-2: {seed: 2}
  erm: {guide: erm}
  erm-seed-1: {guide: erm, seed: 1}
  erm-seed-2: {guide: erm, seed: 2}
  style-only: {guide: style}
  # Their classifiers learn from labels that the method must do without, to show which part fails.
  oracle-style: {oracle: style}
  oracle-both: {oracle: both}
  he2020: {guide: language}
  krishna2020: {guide: paraphrase}  # needs the `pretrained` extra
  best: {method: reviser, recipe: best}
presets:
  cpu: {judge_minutes: 4}
  guided/cpu: {max_sentences: 60000, vocabulary: 4000, penalties: [10, 100], irm_steps: 500, reconstruction_noise: 0.15, transfer_steps: 600, batch_size: 32, paraphrases: 1000, style_weight: 6, orthogonal_weight: 3, back_translation_weight: 4}
  best/cpu:
    half_flips: true
    epochs: 1.3
    language_epochs: 1.2
    redraft_rounds: 1
    redraft_sentences: 12000
    teacher: google/flan-t5-small  # needs the `pretrained` extra
    teacher_sentences: 12000
    # Chosen on dev. The language model is confounded too, so it counts for less than on Yelp.
    sliders: {lambda_c: 0.25, beta: 0.995, step_size: 0.58, hold: 1.5}
    search: {already: 6.0, fluency: 0.8, leftover: 2.0, unease: 1.2, headroom: 9.0, shortening: 1.5, lean: 2.0}
