# shellcheck shell=bash
# ./dev lint and ./dev format. `folders` holds the folders to cover; empty means the whole tree.

# over PATTERN COMMAND...: runs the command on the source files whose paths match, if there are any.
over() {
  local file files=()
  while IFS= read -r -d '' file; do
    if [[ -f $file && $file =~ $1 ]]; then files+=("$file"); fi
  done < <(git ls-files -z --cached --others --exclude-standard -- "${folders[@]}")
  ((${#files[@]} == 0)) || "${@:2}" "${files[@]}"
}

CPP_FILES='\.[ch]pp$'
CSHARP_FILES='\.cs$'
PYTHON_FILES='\.py$'
TYPED_PYTHON_FILES='^tests/(bench/.*|e2e/harness|e2e/peers)\.py$'
SHELL_FILES='^(dev|.*/run|.*\.sh)$'
PAGE_FILES='^analyzer/html/page/'

prepare_linters() {
  require_build_tools "${LINT_PACKAGES[@]}" catch2
  dotnet tool restore >/dev/null
}

# page_script SCRIPT FILE...: the HTML report's own npm scripts cover all of its files.
page_script() {
  npm --prefix analyzer/html/page ci --silent && npm --prefix analyzer/html/page run --silent "$1"
}

# Each unit of the unity build is a whole folder, so its headers are parsed and checked once.
tidy() {
  configure build-lint -DGCDUMP_TESTS=ON -DGCDUMP_UNITY=ON || return
  local unit units=()
  while read -r unit; do
    # A unit is in scope if it is one of the files or includes one.
    if printf '%s\n' "${@/#/$PWD/}" | grep -qsFf - <(echo "$unit") "$unit"; then units+=("$unit"); fi
  done < <(jq -r '[.[].file] | unique[]' build-lint/compile_commands.json)
  printf '%s\n' "${units[@]}" |
    xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build-lint --quiet --extra-arg=-Wno-error \
      2> >(grep -v -E '^[0-9]+ warnings? (generated|treated)' >&2)
}

# check NAME PATTERN COMMAND...: notes the name in `failed` if the command finds a fault.
check() {
  announce "Lint: $1"
  over "${@:2}" || failed+=("$1")
}

dev_lint() {
  local folders=("$@") failed=()
  prepare_linters
  check clang-format "$CPP_FILES" clang-format --dry-run --Werror
  check csharpier "$CSHARP_FILES" dotnet csharpier check
  check black "$PYTHON_FILES" "$PYTHON" -m black --check --diff --quiet
  check flake8 "$PYTHON_FILES" "$PYTHON" -m flake8
  check mypy "$TYPED_PYTHON_FILES" "$PYTHON" -m mypy --scripts-are-modules
  check shfmt "$SHELL_FILES" shfmt --indent 2 --case-indent --diff
  check shellcheck "$SHELL_FILES" shellcheck --external-sources
  check JavaScript "$PAGE_FILES" page_script lint
  check clang-tidy "$CPP_FILES" tidy

  ((${#failed[@]})) || return 0
  echo "dev: faults found by ${failed[*]}. './dev format' mends those of layout." >&2
  is_reference_system && exit 1
  echo "dev: taking them as advice, since these linters are not the versions of Debian 12." >&2
}

dev_format() {
  local folders=("$@")
  prepare_linters
  over "$CPP_FILES" clang-format -i
  over "$CSHARP_FILES" dotnet csharpier format
  over "$PYTHON_FILES" "$PYTHON" -m black --quiet
  over "$SHELL_FILES" shfmt --indent 2 --case-indent --write
  over "$PAGE_FILES" page_script format
}
