/**
 * Shell functions by which a snapshot stores what `git commit` would, where `.gitattributes` converts files. Their
 * lists of paths and of index entries have one to a line, after `swap`.
 */
export const ATTRIBUTE_FUNCTIONS: string = String.raw`
has_attributes() { [ -n "$(git ls-files --cached --others --exclude-standard -- ':(glob)**/.gitattributes')" ]; }

# Runs a command with these attributes on every file.
overruling() {
  echo "* $1" > "$GIT_DIR/info/attributes"; shift
  status=0; "$@" || status=$?
  : > "$GIT_DIR/info/attributes"; return $status
}

# Git refuses a file that is not in its working-tree-encoding. That one is stored as it is, so that no work is lost.
store() {
  cat > "$HOME/to-store"
  add_listed < "$HOME/to-store" || swap < "$HOME/to-store" | tr '\0' '\1' | while IFS= read -r line; do
    printf '%s\0' "$line" | tr '\1' '\n' > "$HOME/one"
    add_listed < "$HOME/one" || overruling -working-tree-encoding add_listed < "$HOME/one" || true
  done
}
add_listed() { git update-index -z --add --replace --stdin; }

in_index() { (export GIT_INDEX_FILE="$HOME/$1"; shift; "$@"); }
in_given() { (cd "$HOME/given"; export GIT_WORK_TREE="$PWD"; "$@"); }
sorted() { swap | sort; }
differing() { git update-index -q --refresh > /dev/null; git ls-files -z --modified | sorted; }

# A file that still has the bytes of its checkout keeps its blob, though git would convert it to another.
keep_untouched() {
  rm -rf "$HOME/given" "$HOME/as-given"; mkdir "$HOME/given"
  git diff-files -z --name-only --diff-filter=M --ignore-submodules > "$HOME/suspects"
  in_given git checkout-index -z --stdin < "$HOME/suspects" || true
  verbatim='-text !eol -ident -working-tree-encoding'
  overruling "$verbatim" in_index as-given in_given git update-index -z --add --remove --info-only --stdin < "$HOME/suspects"
  overruling "$verbatim" in_index as-given differing > "$HOME/touched"
  in_index as-given git ls-files -z | sorted | comm -23 - "$HOME/touched" > "$HOME/untouched"
  swap < "$HOME/untouched" | git update-index -z --assume-unchanged --stdin
}

# Git reads a file again if it is as new as the index, and by then a deleted .gitattributes no longer applies.
keep_unchanged() {
  differing > "$HOME/touched"
  git ls-files -z | sorted | comm -23 - "$HOME/touched" | swap | git update-index -z --assume-unchanged --stdin
}

entries() { git ls-files -z --stage | sorted | sed -n '/^100[0-7]* [0-9a-f]* 0/p'; }
entries_of() { in_index of-tree git read-tree "$1"; in_index of-tree entries; }

# How git stores a file depends on what the index has for it, so what the agent staged, moved or merged counts.
# Its arguments are the tree that the agent's index began as, and the commits that it has merged.
follow_agents_index() {
  GIT_INDEX_FILE=.git/index entries > "$HOME/agents" 2> /dev/null
  entries_of "$1" | comm -13 - "$HOME/agents" > "$HOME/staged"; shift
  swap < "$HOME/staged" | in_index taken git update-index -z --index-info

  # Git shows some files as modified in any fresh clone, and staging everything is no decision to convert those.
  cp "$GIT_DIR/index" "$HOME/fresh"
  swap < "$HOME/untouched" | in_index fresh git update-index -z --no-assume-unchanged --stdin
  in_index fresh in_given differing | comm -12 - "$HOME/untouched" | swap |
    in_index taken git update-index -z --force-remove --stdin
  for merged; do entries_of "$merged" | comm -12 - "$HOME/staged"; done | swap |
    in_index taken git update-index -z --index-info
  ordered X | in_index taken git update-index -z --force-remove --stdin

  in_index taken entries > "$HOME/staged"
  cut -d ' ' -f 2 "$HOME/staged" | GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/objects git pack-objects --quiet --stdout |
    git unpack-objects -q || return 0
  swap < "$HOME/staged" | git update-index -z --index-info
  keep_untouched
}
`;
