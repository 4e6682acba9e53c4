# omsurrogate with IPOPT and MPhys. From this folder:
#   conda env create -f environment.yml; conda activate omsurrogate
# pyGeo and ADflow are built from source, into this environment or another; see docs/mdolab.md.
name: omsurrogate
channels:
  - conda-forge
dependencies:
  - python=3.13
  - mpi4py
  - openmdao
  - pip
  - pyoptsparse
  - pytorch-cpu
  - pip:
      - --editable .[mphys,test]
