# Sentiment on Amazon, from nothing. Add --set recipe=paper for the published method.
name: amazon
task: amazon
scale: cpu
recipe: best
notebooks: [10_data, 20_train, 30_revise]
presets:  # slider positions were chosen on dev
  cpu: {max_sentences: 85000}
  best/cpu:
    redraft_rounds: 0
    # The labels are noisy, so the verifier must be surer to leave a sentence alone.
    search: {already: 3.0, headroom: 3.3, leftover: 1.0, unease: 0.8, shortening: 0, clause: 0}
    sliders: {lambda_c: 0.6, beta: 0.95, step_size: 0.45}
    settings:
      content: {lambda_c: 1.2, beta: 0.8}
      style: {lambda_c: 0.3, beta: 0.99, step_size: 0.55}
  paper/cpu:
    epochs: 2.5
    sliders: {lambda_c: 0.03, beta: 0.9, content: nouns}
    settings:
      content: {beta: 0.8}
      style: {lambda_c: 0.0, beta: 0.99}
