#!/bin/bash
# Readies each .git below $1, so that only the user's own uncommitted work counts as that (see source/history.h).
# All else that differs from the commit is the recipe's doing or ours: it was left out, followed, patched or made by
# `before`, or git's filters on the host explain it.
# With --commit-edits, HEAD then holds the tracked files as they are, for backends that make an sdist of HEAD.
# With --note-edits, it only leaves a mark if the index or the ignore rules have changed since --note-state.
set -euo pipefail
unset "${!GIT_@}"

# Gives HEAD the tree of the index. Its id stays, and so does any version that is made from it.
replace_tree() {
  local old new
  old=$(git --no-replace-objects rev-parse 'HEAD^{tree}')
  new=$(git write-tree --missing-ok)
  [[ $old == "$new" ]] || git replace --force "$old" "$new"
}

has_commit() { git rev-parse --quiet --verify HEAD >/dev/null; }

# New files must be tracked and yet no change.
track() {
  git update-index -z --add --replace --stdin <"$1"
  local -x GIT_INDEX_FILE=.git/wheelworks-index
  git read-tree HEAD
  git update-index -z --add --replace --stdin <"$1"
  replace_tree
}

# Prints the files that differ from the index through no work of the user's.
list_ours() {
  local -A users=()
  local path
  while IFS= read -r -d '' path; do users["/$path"]=1; done <.git/wheelworks-changed
  git diff-files -z --name-only --diff-filter=DMT --ignore-submodules=dirty | while IFS= read -r -d '' path; do
    [[ ${users["/$path"]-} ]] || printf '%s\0' "$path"
  done
}

commit_edits() {
  local is_dirty=
  git diff-index --quiet HEAD -- || is_dirty=yes
  git update-index -z --no-assume-unchanged --stdin <.git/wheelworks-ours
  git add --update
  cp .git/index .git/wheelworks-index
  local -x GIT_INDEX_FILE=.git/wheelworks-index
  # The sdist must have the wheels' version. So HEAD gets a file that the checkout lacks and no archive takes.
  if [[ $is_dirty ]]; then
    git update-index --add --cacheinfo 100644 "$(git hash-object -w --stdin </dev/null)" .wheelworks-dirty
    mkdir -p .git/info
    echo '/.wheelworks-dirty export-ignore' >>.git/info/attributes
  fi
  replace_tree
}

# Without the times in the index, which git rewrites whenever it looks.
print_state() {
  git ls-files --stage -v
  cat .git/info/exclude 2>/dev/null || true
}

# The image may have no git.
git --version &>/dev/null || exit 0
while IFS= read -r -d '' found <&3; do
  cd "$found/.."
  # `before` may have cloned a repository of its own.
  [[ -f .git/wheelworks-changed ]] || continue
  if [[ ${2-} == --note-edits ]]; then
    cmp -s <(print_state) .git/wheelworks-state || : >.git/wheelworks-edited
    continue
  fi
  git ls-files -z --others --exclude-standard --exclude-from=.git/wheelworks-untracked >.git/wheelworks-new
  if [[ -s .git/wheelworks-new ]] && has_commit; then track .git/wheelworks-new; fi
  git update-index -q --unmerged --refresh >/dev/null || true
  list_ours >.git/wheelworks-ours
  if [[ -s .git/wheelworks-ours ]]; then git update-index -z --assume-unchanged --stdin <.git/wheelworks-ours; fi
  if [[ ${2-} == --commit-edits ]] && has_commit; then commit_edits; fi
  if [[ ${2-} == --note-state ]]; then print_state >.git/wheelworks-state; fi
done 3< <(find "$1" -name .git -prune -type d -print0)
