# Everything that builds, tests and packages podsim, for users without root. See docs/install.md.
name: podsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The simulator
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - cli11 >=2.6
  - coin-or-clp
  - fmt
  - hdf5
  - libboost-devel
  - nlohmann_json
  - pugixml
  - tomlplusplus
  - zlib
  # The Python package
  - python >=3.10
  - h5py
  - matplotlib-base
  - pandas
  - pip
  - scikit-build-core >=0.10
  # The tests
  - catch2
  - pytest
