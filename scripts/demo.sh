# shellcheck shell=bash
# ./dev demo: finds a real leak in a real .NET program.

# Prints a command as a user would type it, and runs it.
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# await DESCRIPTOR LINE: reads the sample's output up to that line.
await() {
  local line
  while read -r -u "$1" line; do
    [[ $line == "$2" ]] && return
  done
  fail "the sample ended before it printed '$2'"
}

dev_demo() {
  dev_build
  announce "Building the sample"
  dotnet build samples/Leaks -c Release -o build/demo/sample --disable-build-servers -v quiet

  announce "Hunting the leak"
  PATH=$PWD/build/bin:$PATH
  cd build/demo || exit
  local sample=(gcdump run -- dotnet sample/Leaks.dll static-event)
  echo "\$ ${sample[*]} &"
  coproc SAMPLE { exec "${sample[@]}"; }
  local pid=$SAMPLE_PID output=${SAMPLE[0]} input=${SAMPLE[1]}
  await "$output" ready

  # Each line of input has the sample do a round of its work.
  echo >&"$input" && await "$output" "done"
  show gcdump collect -p "$pid" -o a.dump
  echo >&"$input" && await "$output" "done"
  show gcdump collect -p "$pid" -o b.dump
  exec {input}>&-
  wait "$pid"

  show gcdump diff a.dump b.dump
  printf '\nThe dumps are in build/demo/. To dig further: build/bin/gcdump shell build/demo/b.dump\n'
}
