#!/usr/bin/env bash
# The example in docs/reference/tasks.md builds against the installed runtime alone, and prints what the page says.
set -euo pipefail
cmake=$1 compiler=$2

"$cmake" --install "$QUARKLOOM_BUILD" --component task --prefix "$PWD/prefix"
awk '/^```$/ && inside { exit } inside { print } /^```c$/ { inside = 1 }' "$QUARKLOOM_ROOT/docs/reference/tasks.md" >example.c
read -ra flags <<<"$(pkg-config --cflags --libs "$(find "$PWD/prefix" -name quarkloom-task.pc)")"
"$compiler" -std=c11 -Wall -Wextra -Werror ${QUARKLOOM_SANITIZE:+"-fsanitize=$QUARKLOOM_SANITIZE"} example.c "${flags[@]}" \
    -o example
[[ $(./example) == "3 rounds, 24 tiles" ]]
