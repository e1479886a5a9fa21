# From the project's root: micromamba create -f environment.yml (or conda env create).
name: predbounds
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - numpy>=2.0
  - scipy>=1.15
  - pandas>=2.2
  - scikit-learn>=1.7
  - matplotlib-base>=3.9
  - joblib>=1.4
  - lazy-loader>=0.4
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - beautifulsoup4>=4.12
  - xopen>=2.0
  - liac-arff>=2.5
  - papermill>=2.6
  - ipykernel>=6.29
  - jupyterlab>=4.2
  - ipywidgets>=8.1
  - nbconvert>=7.16
  - pip
  - pip:
      - --editable .
