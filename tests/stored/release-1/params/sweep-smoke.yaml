# A quick sweep on the toy corpus. Any parameter can be a list under `grid`.
name: sweep
scale: smoke
notebooks: [20_train, 30_revise]
sliders: {lambda_c: 0.9, beta: 0.9}
grid:
  seed: [0, 1]
