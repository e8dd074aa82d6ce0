# shellcheck shell=bash
# The set-up that the quick start, the tests, the benchmarks and CI share. Source it; it runs nothing by itself.

QUARKLOOM_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
QUARKLOOM_BUILD=$(realpath -m "${QUARKLOOM_BUILD:-$QUARKLOOM_ROOT/build}")
QUARKLOOM_SHARED=$(realpath -m "${QUARKLOOM_SHARED:-$QUARKLOOM_ROOT/../shared}")
export QUARKLOOM_ROOT QUARKLOOM_BUILD QUARKLOOM_SHARED

# The names are those of Debian and Ubuntu.
# shellcheck disable=SC2034 # The scripts that source this one choose among the lists.
{
    PROGRAM_PACKAGES=(gcc g++ libc6-dev cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libhdf5-dev
        libhwloc-dev libopenblas-pthread-dev libpapi-dev libyaml-dev libjansson-dev libxxhash-dev libdeflate-dev
        libxml2-dev zlib1g-dev liblzf-dev)
    TEST_PACKAGES=(check hdf5-tools python3-numpy python3-scipy python3-h5py python3-yaml python3-venv)
    LINT_PACKAGES=(git clang-format clang-tidy cppcheck shellcheck)
    SLURM_PACKAGES=(slurmctld slurmd slurm-client munge iproute2 procps)
}

say() {
    echo "== $*" >&2
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Ends a test or benchmark that cannot run here, with the status that CTest reports as a skip.
skip() {
    echo "skipped: $*"
    exit 77
}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# Installs those of the named packages that are missing. Where it cannot, it lists them and goes on: a cluster may
# have the same libraries as modules, and CMake names whatever is really absent. QUARKLOOM_INSTALL=no does the same.
install_packages() {
    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "These Debian packages, or their equivalents, are needed: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    if [[ ${QUARKLOOM_INSTALL-} == no ]] || ! command -v apt-get >/dev/null || ! "${as_root[@]}" true 2>/dev/null; then
        say "Not installing them, which takes apt-get and root or sudo. Trying with what is here."
        return 0
    fi
    say "Installing them with apt-get"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    "${apt[@]}" update >&2 || say "Some package lists could not be updated"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# configure [CMAKE_OPTION ...]: prepares $QUARKLOOM_BUILD. A folder that exists keeps its generator and options.
# shellcheck disable=SC2120
configure() {
    local generator=()
    if [[ ! -f $QUARKLOOM_BUILD/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S "$QUARKLOOM_ROOT" -B "$QUARKLOOM_BUILD" "${generator[@]}" --log-level=WARNING "$@" >/dev/null
}

# build TARGET ...
build() {
    cmake --build "$QUARKLOOM_BUILD" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

# run_tests [CTEST_OPTION ...]
run_tests() {
    (cd "$QUARKLOOM_BUILD" && ctest --parallel "$(nproc)" --output-on-failure --no-tests=error "$@")
}

# Lets Open MPI start on this one machine: as root, with more ranks than cores, and without ssh or a network.
allow_mpirun() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    export OMPI_MCA_plm_rsh_agent=false OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
}

# install_python_packages REQUIREMENTS_FILE: adds what Debian lacks to .venv, which also sees Debian's modules.
install_python_packages() {
    local venv=$QUARKLOOM_ROOT/.venv
    [[ ${QUARKLOOM_INSTALL-} != no ]] || return 1
    [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages "$venv" >&2 || return
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$1" >&2
}

# Sets $QUARKLOOM_PYTHON, unless the caller has, to a Python with the modules that tests and benchmarks import.
prepare_python() {
    [[ -z ${QUARKLOOM_PYTHON-} ]] || return 0
    install_python_packages "$QUARKLOOM_ROOT/tests/requirements.txt" ||
        say "Could not install tests/requirements.txt; the tests that need it will be skipped"
    for QUARKLOOM_PYTHON in "$QUARKLOOM_ROOT/.venv/bin/python" "$(command -v python3)" /usr/bin/python3; do
        if "$QUARKLOOM_PYTHON" -c 'import h5py, numpy, yaml' 2>/dev/null; then
            export QUARKLOOM_PYTHON
            return 0
        fi
    done
    say "No Python here has NumPy, h5py and PyYAML"
    return 1
}
