# shellcheck shell=bash
# What must hold of an installed quarkloom. Each function takes its prefix, and works in the current folder.

sample_runs() {
    local program=$1/bin/quarkloom folder
    folder=$(mktemp -d sample.XXXXXX)
    "$program" sample "$folder" --minimal --time 8 --vectors 3 >/dev/null 2>&1
    "$program" run "$folder/job.yaml" -o "$folder/out.h5" --quiet
    "$QUARKLOOM_PYTHON" - "$folder" <<'END'
import sys, h5py, numpy
got, exact = (h5py.File(f"{sys.argv[1]}/{name}.h5")["correlators"] for name in ("out", "exact"))
assert len(exact) >= 4
for name, values in exact.items():
    assert numpy.abs(got[name][()] - values[()]).max() <= 1e-10 * numpy.abs(values).max(), name
END
}

# exports_match LIBRARY HEADER PREFIX: the library exports the functions that the header declares, and nothing else.
exports_match() {
    local declared
    declared=$("${CC:-cc}" -E -P "$2" | grep -oE "\b$3\w+\(" | tr -d '(' | sort -u)
    diff <(echo "$declared") <(nm --dynamic --defined-only "$1" | awk '{ print $3 }' | sort) ||
        fail "$1 does not export just what $2 declares"
}

has_cuda() {
    [[ $("$1/bin/quarkloom" --version) != *"CUDA: none"* ]]
}

only_the_interfaces_are_installed() {
    local expected="quarkloom.h task.h"
    ! has_cuda "$1" || expected="libquarkloom-task-cuda.a $expected task_cuda.h"
    [[ $(find "$1" -name '*.[ha]' -printf '%f\n' | LC_ALL=C sort | xargs) == "$expected" ]] ||
        fail "the headers and archives that are installed are not just $expected"
    exports_match "$(find "$1" -name libquarkloom.so)" "$1/include/quarkloom.h" quarkloom_
    exports_match "$(find "$1" -name libquarkloom-task.so)" "$1/include/quarkloom/task.h" ql_task_
    [[ $(nm "$(find "$1" -name libquarkloom-task.so)") != *cuda* ]] || fail "libquarkloom-task needs CUDA"
    [[ -f $1/share/man/man1/quarkloom.1 ]] || fail "the man page is not installed"
}

# package_flags PREFIX NAME
package_flags() {
    PKG_CONFIG_PATH=$(dirname "$(find "$1" -name "$2.pc")") pkg-config --cflags --libs "$2"
}

# The examples check their own numbers.
example_builds_and_runs() {
    local example=$1/share/doc/quarkloom/docs/example flags
    local strict=(-Wall -Wextra -Wpedantic -Werror ${QUARKLOOM_SANITIZE:+"-fsanitize=$QUARKLOOM_SANITIZE"})
    cmake -S "$example" -B example -DCMAKE_PREFIX_PATH="$1" -DCMAKE_C_FLAGS="${strict[*]}" >/dev/null
    cmake --build example >/dev/null
    example/pion

    read -ra flags <<<"$(package_flags "$1" quarkloom)"
    "${CC:-cc}" -std=c99 "${strict[@]}" "$example/pion.c" "${flags[@]}" -lm -o pion_in_c
    ./pion_in_c >/dev/null
    "${CXX:-c++}" -std=c++11 "${strict[@]}" -x c++ "$example/pion.c" "${flags[@]}" -o pion_in_cxx
    ./pion_in_cxx >/dev/null
}

# cuda_example_builds_and_runs PREFIX TOOLKIT_LIBRARIES, after example_builds_and_runs. CMake has linked the static
# runtime there, so nvcc links the shared one here. Without a GPU the programs say that they skip.
cuda_example_builds_and_runs() {
    local flags program status
    read -ra flags <<<"$CUDAFLAGS $(package_flags "$1" quarkloom-task-cuda)"
    "$CUDACXX" "$1/share/doc/quarkloom/docs/example/saxpy.cu" --cudart shared "${flags[@]}" -o saxpy_by_nvcc
    [[ $(nm saxpy_by_nvcc) == *" U cudaGraphLaunch"* ]] || fail "flows do not call the program's own CUDA runtime"
    for program in example/saxpy ./saxpy_by_nvcc; do
        [[ $(nm "$program") != *cublas* ]] || fail "$program needs cuBLAS"
        status=0
        LD_LIBRARY_PATH=$2${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$program" || status=$?
        ((status == 0 || status == 77)) || fail "$program ended with status $status"
    done
}
