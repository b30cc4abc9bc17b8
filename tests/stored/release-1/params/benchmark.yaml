# Speed, beside the alternatives. `make bench` runs it; it downloads google/flan-t5-base.
name: benchmark
scale: cpu
device: cpu
notebooks: [80_benchmark]
presets:
  cpu: {test_rows: 1000}
  smoke: {test_rows: 20}
