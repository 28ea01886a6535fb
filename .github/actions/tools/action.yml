name: Tools
description: Node, Python and micromamba. The project's scripts install the rest.

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 20
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
