#!/bin/bash
# Readies each .git below $1, so that only the user's own uncommitted work counts as that (see source/history.h).
# All else that differs from the commit is the recipe's doing or ours: it was left out, followed, patched or made by
# `before`, or git's filters on the host explain it.
set -euo pipefail
unset "${!GIT_@}"

# New files must be tracked and yet no change, so HEAD's tree is replaced by one that has them. Its id stays.
track() {
  git update-index -z --add --replace --stdin <"$1"
  local -x GIT_INDEX_FILE=.git/wheelworks-index
  git read-tree HEAD
  git update-index -z --add --replace --stdin <"$1"
  git replace --force "$(git --no-replace-objects rev-parse 'HEAD^{tree}')" "$(git write-tree --missing-ok)"
}

while IFS= read -r -d '' found <&3; do
  cd "$found/.."
  # `before` may have cloned a repository of its own, and the image may have no git.
  if [[ ! -f .git/wheelworks-changed ]] || ! git --version &>/dev/null; then continue; fi
  git ls-files -z --others --exclude-standard --exclude-from=.git/wheelworks-untracked >.git/wheelworks-new
  if [[ -s .git/wheelworks-new ]] && git rev-parse --quiet --verify HEAD >/dev/null; then track .git/wheelworks-new; fi
  git update-index -q --unmerged --refresh >/dev/null || true
  git diff-files -z --name-only --diff-filter=DMT --ignore-submodules=dirty |
    git update-index -z --assume-unchanged --stdin
  git update-index -z --no-assume-unchanged --stdin <.git/wheelworks-changed
done 3< <(find "$1" -name .git -prune -type d -print0)
