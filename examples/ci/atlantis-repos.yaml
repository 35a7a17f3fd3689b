# The server's repos.yaml, which no pull request can edit. Atlantis's own steps reach tfwrap through atlantis-image.sh.
repos:
  - id: /.*/
    workflow: tfwrap

workflows:
  tfwrap:
    plan:
      steps:
        - &pin-rules
          env:
            name: TFWRAP_RULES_REF
            command: |
              set -e
              url=$(git remote get-url origin)
              fork=$HEAD_REPO_OWNER/$HEAD_REPO_NAME base=$BASE_REPO_OWNER/$BASE_REPO_NAME
              # With the default checkout strategy, origin is the fork that the pull request comes from.
              if [ "$fork" != "$base" ]; then
                case $url in
                  */"$fork.git") url=${url%"$fork.git"}$base.git ;;
                  */"$base.git") ;;
                  *) echo "Cannot tell the address of $base, to take tfwrap's rules from." && exit 1 ;;
                esac
              fi
              # Projects that plan at once share a clone, and all that is printed becomes the value.
              said=$(git fetch --no-tags "$url" "+refs/heads/$BASE_BRANCH_NAME:refs/tfwrap/$$" 2>&1) ||
                { echo "$said" && exit 1; }
              git rev-parse "refs/tfwrap/$$"
        - init
        - plan
    apply:
      steps:
        - *pin-rules
        - apply
