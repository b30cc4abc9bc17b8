# Speed, beside the alternatives. `make bench` runs it; it downloads HuggingFaceTB/SmolLM2-1.7B-Instruct (3.4 GB).
name: benchmark
scale: cpu
device: cpu
notebooks: [80_benchmark]
presets:
  cpu: {test_rows: 96}
  smoke: {test_rows: 20}
