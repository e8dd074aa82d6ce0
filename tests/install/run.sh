#!/usr/bin/env bash
# Clones the project from a git URL, and builds it without MPI, PAPI, CUDA and BLAS. Then, with the clone and the
# build deleted, what `cmake --install` and the TGZ and DEB packages gave must each run the sample.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=../../jobscripts/setup.sh
source "$here/../../jobscripts/setup.sh"
# shellcheck source=checks.sh
source "$here/checks.sh"

[[ -e $QUARKLOOM_ROOT/.git ]] || skip "this is no git repository"
install_packages "${PROGRAM_PACKAGES[@]}" "${TEST_PACKAGES[@]}" git dpkg-dev file
prepare_python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

say "Cloning and building"
git -c advice.detachedHead=false clone --quiet "file://$QUARKLOOM_ROOT" clone
git -C "$QUARKLOOM_ROOT" diff --binary HEAD | git -C clone apply --allow-empty # What is not yet committed.
cmake -S clone -B build -DCMAKE_BUILD_TYPE=None -DQUARKLOOM_WERROR=ON -DQUARKLOOM_{MPI,PAPI,CUDA,BLAS,TESTS}=OFF >/dev/null
cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >/dev/null

say "Installing and packing"
prefixes=("$work/installed" "$work/tgz")
cmake --install build --prefix installed >/dev/null
cpack --config build/CPackConfig.cmake -G TGZ -B packages >/dev/null
mkdir tgz
tar -xf packages/quarkloom-*.tar.gz -C tgz --strip-components 1
if command -v dpkg-shlibdeps >/dev/null; then
    cpack --config build/CPackConfig.cmake -G DEB -B packages >/dev/null
    [[ $(dpkg-deb --field packages/quarkloom_*.deb Depends) == *libhdf5* ]] || fail "the DEB does not ask for HDF5"
    dpkg-deb --extract packages/quarkloom_*.deb deb
    prefixes+=("$work/deb/usr")
else
    say "Skipped: the DEB package, which takes Debian's tools"
fi
rm -rf clone build packages

for prefix in "${prefixes[@]}"; do
    say "Checking ${prefix#"$work/"}"
    sample_runs "$prefix"
    only_the_interfaces_are_installed "$prefix"
done
example_builds_and_runs "${prefixes[-1]}" >/dev/null

say "Checking that what is switched off is absent, and not missed"
program=$work/installed/bin/quarkloom
[[ $("$program" --version | grep -cE '^(MPI|CUDA|PAPI|BLAS): none$') == 4 ]] || fail "--version claims what is switched off"
! ldd "$program" "$(find installed -name libquarkloom.so)" | grep -E 'libmpi|libpapi|libcuda|blas' ||
    fail "the bare build needs these libraries"
"$QUARKLOOM_PYTHON" -B "$QUARKLOOM_ROOT/tests/property/random_jobs.py" "$program run --papi PAPI_TOT_CYC" 0 12
