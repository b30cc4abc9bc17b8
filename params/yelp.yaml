# Sentiment on Yelp: trains the shipped `yelp` from nothing, or `yelp-paper` with --set recipe=paper.
name: yelp
task: yelp
scale: cpu
recipe: best
notebooks: [10_data, 20_train, 30_revise]
presets:  # slider positions were chosen on dev
  best:
    sliders: {lambda_c: 0.9, beta: 0.95}
    search: {stop: true, reach: 2.0, look_every: 6}
    settings:
      most-content: {lambda_c: 3.0, beta: 0.6}
      content: {lambda_c: 1.6, beta: 0.9}
      style: {lambda_c: 0.4, beta: 0.99}
  # The teacher is downloaded, and needs the `pretrained` extra. Add --set teacher=null to go without.
  best/cpu: {language_epochs: 3, teacher: google/flan-t5-small, teacher_sentences: 20000}
  best/full: {teacher: google/flan-t5-base, teacher_sentences: 150000}
  paper/cpu:
    sliders: {lambda_c: 0.03, beta: 0.98, content: nouns}
    settings:
      content: {lambda_c: 0.07, beta: 0.99}
      style: {lambda_c: 0.0, beta: 0.999, step_size: 0.4}
