# micromamba create -f environment.yml && micromamba run -n riskviz riskviz
name: riskviz
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - anywidget>=0.9.18
  - beautifulsoup4>=4.13
  - contourpy>=1.3
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.4
  - latex2mathml>=3.77
  - mistune>=3
  - nbval
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - pip
  - platformdirs>=4
  - plotly>=7.1,<8
  - pooch>=1.8
  - python-calamine
  - scikit-learn>=1.6
  - scipy>=1.13
  - voila>=0.5.11
  - pip:
      - -e .
