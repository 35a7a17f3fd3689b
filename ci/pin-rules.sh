#!/usr/bin/env bash
# Points TFWRAP_RULES_REF at RULES_BRANCH, which a pull request cannot edit, or at its RULES_FILES alone.
set -euo pipefail

[[ -n $RULES_BRANCH ]] || exit 0
cd "$CHECKOUT_PATH"

# A shallow fetch is quick, but would cut short the history of a checkout that has one.
depth=
if [[ $(git rev-parse --is-shallow-repository) == true && $(git rev-list --count HEAD) == 1 ]]; then
  depth=--depth=1
fi
if ! git fetch --quiet --no-tags ${depth:+"$depth"} origin "refs/heads/$RULES_BRANCH"; then
  echo "::error title=tfwrap::Cannot fetch the branch $RULES_BRANCH from origin. Check out the repository first."
  exit 1
fi

# An object id, because a pull request's own branch or tag could be called origin/main.
pinned=$(git rev-parse FETCH_HEAD)

if [[ $RULES_FILES == *[![:space:]]* ]]; then
  # A tree of the listed files. A .tfwrap.toml stays in its folder; files of other names join the root's.
  cd "$(git rev-parse --show-toplevel)"
  scratch=$(mktemp -d "$RUNNER_TEMP/tfwrap-rules.XXXXXX")
  export GIT_INDEX_FILE=$scratch/index
  add() {
    git update-index --add --cacheinfo 100644 "$(git hash-object -w --stdin)" "$1"
  }
  while read -r path; do
    path=${path#./}
    if [[ -z $path ]]; then
      continue
    elif [[ -z $(git ls-tree "$pinned" -- "$path") ]]; then
      echo "::notice title=tfwrap::$RULES_BRANCH has no $path, so no rule comes from that file."
    elif [[ $path == */.tfwrap.toml ]]; then
      git cat-file blob "$pinned:$path" | add "$path"
    else
      (git cat-file blob "$pinned:$path" && echo) | sed $'1s/^\xef\xbb\xbf//' >>"$scratch/root"
    fi
  done <<<"${RULES_FILES//$'\r'/}"
  if [[ -e $scratch/root ]]; then
    # The first `catalog` setting wins, and must stand above all rules.
    setting='^[[:space:]]*catalog[[:space:]]*='
    (grep -m 1 "$setting" "$scratch/root" || true; sed "/$setting/d" "$scratch/root") | add .tfwrap.toml
  fi
  pinned=$(git write-tree)
fi

# TFWRAP_CONFIG would take the revision's place.
printf 'TFWRAP_RULES_REF=%s\nTFWRAP_CONFIG=\n' "$pinned" >>"$GITHUB_ENV"
