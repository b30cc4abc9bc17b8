# From the checkout: conda env create -f environment.yml (or micromamba create -f environment.yml)
name: restyle
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .[dev,sweep]
