# .gitlab-ci.yml: plan each merge request under the target branch's rules.
plan:
  image: $TERRAFORM_IMAGE # Yours, with terraform, git and Python 3.10 or later
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    TFWRAP_REPORT: $CI_PROJECT_DIR/tfwrap-report.md
  before_script:
    - python3 -m venv /tmp/tfwrap
    - /tmp/tfwrap/bin/pip install git+https://github.com/OWNER/tfwrap
    - export PATH="/tmp/tfwrap/bin:$PATH"
  script:
    - |
      git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      export TFWRAP_RULES_REF="$(git rev-parse FETCH_HEAD)"
      tfwrap init -input=false
      tfwrap plan -input=false
  artifacts:
    when: always
    expose_as: plan
    paths:
      - tfwrap-report.md
