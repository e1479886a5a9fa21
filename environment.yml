# From the project's root: micromamba create -f environment.yml (or conda env create).
# pip installs the libraries, JupyterLab, papermill and pytest, so that they are the builds that made the figures.
name: predbounds
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
