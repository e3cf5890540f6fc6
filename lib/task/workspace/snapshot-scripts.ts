import { CHECKOUT_MARK } from '../../infra/sandbox/git-dir.ts';
import { SETUP_MARKS } from './build-artifacts.ts';
import { ATTRIBUTE_FUNCTIONS } from './snapshot-attributes.ts';
import { PACKAGE_FOLDERS, UNLISTED } from './tool-files.ts';

/** Lists go both ways as fields that end in a NUL, each with one letter before it for its list. */
const PRELUDE = String.raw`
set -e
export GIT_DIR="$HOME/git" GIT_WORK_TREE="$PWD"
swap() { tr '\n\0' '\0\n'; }
each_field() { swap | sed -n "$1" | swap; }
`;

/**
 * Its arguments are the tree that the agent's index began as, the commits of the base and of the trunk, or nothing,
 * and the folders of submodules. It lists what was Written, Deleted and Staged, what is Unmerged, the Removed
 * submodules, the ignored Folders, the ignored files that setup Provided and the other Ignored ones, npm's tracked
 * Manifests, and the newest commits of the Base and of the Trunk in the agent's history.
 */
export const LIST_SCRIPT: string = String.raw`${PRELUDE}
given=$1 base=$2 trunk=$3; shift 3
git read-tree HEAD

# Git would skip what it cannot read, and take a nested repository for a submodule.
find . -type d ! -perm -u+rwx -exec chmod u+rwx {} \; -o -type f ! -perm -u+r -exec chmod u+r {} \;
find . -path ./.git -prune -o -name .git -prune -exec rm -rf {} +

# Notes which files are unchanged. Otherwise git would store each again, since the mirror's copy is read-only.
git update-index -q --refresh

# These show only in the agent's own index: submodules, ignored files that it added by force, and open conflicts.
in_agents_index() { GIT_INDEX_FILE=.git/index git "$@" 2>/dev/null || true; }
if [ -f .git/index ]; then
  in_agents_index ls-files -z --stage | each_field '/^160000 [0-9a-f]* 0/p' | git update-index -z --index-info
  in_agents_index diff-index -z --cached --name-only --diff-filter=AU "$given" | each_field 's/^/S/p'
  in_agents_index diff-index -z --cached --name-only --diff-filter=U "$given" | each_field 's/^/U/p'
fi

# A submodule's files stay behind when it is removed, as by a merge. They count only if the agent has added them.
[ -f .git/index ] && [ -f ${CHECKOUT_MARK} ] || set --
for submodule in "$@"; do
  in_agents_index diff-index --cached --ignore-submodules=none --name-status "$given" -- ":(literal)$submodule" > "$HOME/list"
  case $(cut -c1 "$HOME/list" | sort -u | tr -d '\n') in
    AD) git update-index --force-remove -- "$submodule" ;;
    D) printf 'R%s\0' "$submodule" ;;
  esac
done

list() {
  tag=$1; shift
  git ls-files -z --exclude-standard "$@" > "$HOME/list"
  each_field "s/^/$tag/p" < "$HOME/list"
}
list W --others --modified
list D --deleted
list M --cached -- ':(glob)**/package.json'

# The agent may untrack a file that git ignores. If it made its repository anew, the index says nothing of that.
if [ -f .git/index ] && [ -f ${CHECKOUT_MARK} ]; then
  in_agents_index diff-index -z --cached --name-only --diff-filter=D "$given" |
    git check-ignore -z --stdin --no-index | git update-index -z --force-remove --stdin
fi
list F --others --ignored --directory

# Without the marks, setup's files are listed too, which loses nothing.
find . -cnewer ${SETUP_MARKS.before} ! -cnewer ${SETUP_MARKS.after} -print0 2>/dev/null |
  swap | sed 's|^\./||' | sort > "$HOME/from-setup"
git ls-files -z --exclude-standard --others --ignored -- . ':!.lathe/' \
  ${UNLISTED.map((name) => `':(exclude,glob)**/${name}/**'`).join(' ')} > "$HOME/list"
swap < "$HOME/list" | sort > "$HOME/all-ignored"
comm -23 "$HOME/all-ignored" "$HOME/from-setup" | sed 's/^/I/' | swap
comm -12 "$HOME/all-ignored" "$HOME/from-setup" | sed '${PACKAGE_FOLDERS.map((name) => `/${name}/d;`).join(' ')} s/^/P/' | swap

# A merge counts whether or not it was committed. If the agent's history is gone, the one that it was given counts.
agents() { git --git-dir=.git rev-parse --quiet --verify "$1" 2>/dev/null || true; }
newest_of() {
  GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/objects git merge-base "$1" $(agents HEAD) $(agents MERGE_HEAD) 2>/dev/null ||
    git merge-base "$1" HEAD
}
if [ -n "$base" ]; then printf 'B%s\0' "$(newest_of "$base")"; fi
if [ -n "$trunk" ]; then printf 'T%s\0' "$(newest_of "$trunk")"; fi
`;

/**
 * Reads what is Staged and Written, what is to be eXcluded for its size, and the Ignored files to take. Prints a
 * commit and a tree of those ignored files, then a pack. Its arguments are the tree that the agent's index began as,
 * and the commits of other branches that it has reached, whose files need not be sent.
 */
export const PACK_SCRIPT: string = String.raw`${PRELUDE}${ATTRIBUTE_FUNCTIONS}
given=$1; shift
cat > "$HOME/orders"
ordered() { each_field "s/^$1//p" < "$HOME/orders"; }

if has_attributes; then
  keep_untouched
  if [ -f .git/index ] && [ -f ${CHECKOUT_MARK} ]; then follow_agents_index "$given" "$@"; fi
  keep_unchanged
fi

add_all() {
  { printf '.\0'; ordered X | each_field 's/^/:(exclude,literal)/p'; } |
    git add --all --pathspec-from-file=- --pathspec-file-nul >&2
}
# Git is not to read again what it may have refused.
keep_stored() { ordered "$1" | git update-index -z --assume-unchanged --stdin || true; }
ordered S | store
add_all || { ordered W | store; keep_stored S; keep_stored W; add_all; }
commit=$(git commit-tree -p HEAD $(for base; do echo -p "$base"; done) -m snapshot "$(git write-tree)")

# These are not committed, so Git LFS must not make pointers of them.
unset GIT_CONFIG_COUNT
export GIT_INDEX_FILE="$HOME/ignored"
ordered I | store
ignored=$(git write-tree)

echo "$commit $ignored"
{ printf '%s\n' "$commit" "$ignored"; printf '^%s\n' HEAD "$@"; } | git pack-objects --quiet --revs --stdout
`;

/** Reads paths, and lists those that belong in git Lfs. */
export const LFS_SCRIPT: string = String.raw`${PRELUDE}
git check-attr -z --stdin filter | each_field 'N;N;s/^\(.*\)\nfilter\nlfs$/L\1/p'
`;
