name: tfwrap
description: Put tfwrap in place of terraform and tofu for the steps that follow

inputs:
  rules-branch:
    description: Take the rules from this branch of origin, such as a pull request's base, and from nowhere else. If empty, the checkout's rules apply.
    default: ""
  rules-files:
    description: Take only these files from rules-branch, one path from the repository's root a line. If empty, every .tfwrap.toml is taken.
    default: ""
  checkout-path:
    description: Where the repository is checked out
    default: .
  python:
    description: The Python to install tfwrap with, 3.10 or later
    default: python3

runs:
  using: composite
  steps:
    - name: Install tfwrap
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: bash "$GITHUB_ACTION_PATH/ci/install.sh"
    - name: Pin the rules
      shell: bash
      env:
        RULES_BRANCH: ${{ inputs.rules-branch }}
        RULES_FILES: ${{ inputs.rules-files }}
        CHECKOUT_PATH: ${{ inputs.checkout-path }}
      run: bash "$GITHUB_ACTION_PATH/ci/pin-rules.sh"
