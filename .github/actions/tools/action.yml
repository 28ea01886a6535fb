name: Tools
description: Node and Python. The project's scripts install the rest.

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 20
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
