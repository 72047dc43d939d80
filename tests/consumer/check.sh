#!/usr/bin/env bash
# check.sh find_package|FetchContent FOLDER OPTION...: builds and runs the project beside this file, as a user would.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
root=$here/../..
way=$1 folder=$2
shift 2
mkdir -p "$folder"

if [[ $way == find_package ]]; then
  rm -rf "$folder/prefix"
  cmake --no-warn-unused-cli -S "$root" -B "$folder/fewdim" "$@"
  cmake --build "$folder/fewdim"
  cmake --install "$folder/fewdim" --prefix "$folder/prefix"
  source_option=-DCMAKE_PREFIX_PATH=$folder/prefix
else
  # A repository of its own, so that changes which are not yet committed are tested too.
  git init --quiet --bare --initial-branch=main "$folder/fewdim.git"
  git=(git -C "$root" --git-dir="$folder/fewdim.git" --work-tree=. -c user.name=test -c user.email=test@example.org)
  "${git[@]}" add CMakeLists.txt LICENSE .tools include
  "${git[@]}" commit --quiet --allow-empty --no-gpg-sign --no-verify --message=Snapshot
  source_option=-DFEWDIM_URL=file://$folder/fewdim.git
fi

cmake -S "$here" -B "$folder/build" "$source_option" "$@"
cmake --build "$folder/build"
"$folder/build/consumer"
