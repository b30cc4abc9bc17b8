# Trains the acceptability judge on CoLA and `sound` on verdicts/, and checks every pretrained judge against readers.
# It downloads FacebookAI/roberta-base, and needs the `pretrained` extra.
name: judges
scale: cpu
notebooks: [54_judges]
