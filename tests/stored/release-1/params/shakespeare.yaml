# `restyle train` on modern English and Shakespeare's, without their alignment.
name: shakespeare
task: shakespeare
scale: cpu
notebooks: [70_your_corpus]
presets:
  cpu: {minutes: 8}
  full: {minutes: 30}
  smoke: {minutes: 0.3}
