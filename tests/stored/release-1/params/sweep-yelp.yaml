# Two more seeds of params/yelp.yaml, whose seed 0 is the shipped model. Needs the `pretrained` extra.
name: sweep-yelp
task: yelp
scale: cpu
notebooks: [20_train, 30_revise]
sliders: {lambda_c: 0.9, beta: 0.95}
presets:
  cpu:
    language_epochs: 3
    teacher: google/flan-t5-small
    teacher_sentences: 20000
    pretrained_accuracy: true
    pretrained_ppl: [default]
grid:
  seed: [1, 2]
