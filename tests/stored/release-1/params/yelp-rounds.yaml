# What the teacher and rounds of training on the model's own rewrites add. `best` has both.
name: yelp
task: yelp
scale: cpu
notebooks: [20_train, 30_revise]
sliders: {lambda_c: 0.9, beta: 0.95}
presets:
  cpu: {language_epochs: 3, teacher: google/flan-t5-small, teacher_sentences: 20000}
  full: {teacher: google/flan-t5-base, teacher_sentences: 150000}
variants:
  no-teacher: {teacher: null}
  no-rounds: {redraft_rounds: 0}
  neither: {teacher: null, redraft_rounds: 0}
