# The environment of ../environment.yml, and the proxy that serves the dashboard on Binder.
name: riskviz
channels:
  - conda-forge
dependencies:
  - python=3.13  # repo2docker reads only a version that is written like this
  - jupyter-server-proxy>=4.4
  - anywidget>=0.9.18
  - beautifulsoup4>=4.13
  - contourpy>=1.3
  - ipykernel>=6.29,<8
  - ipywidgets>=8.1
  - jinja2>=3.1
  - joblib>=1.4
  - jupyter_client>=8.6,<9
  - jupyter_server>=2.14,<3
  - jupyterlab>=4.4
  - latex2mathml>=3.77
  - mistune>=3
  - numba>=0.61,<0.69
  - numpy>=2.0
  - pandas>=2.2
  - pip
  - platformdirs>=4
  - plotly>=7.1,<8
  - pooch>=1.8
  - psutil>=5.9
  - pygments>=2.17
  - python-calamine>=0.3
  - scikit-learn>=1.6
  - scipy>=1.13
  - voila>=0.5.11,<0.6
