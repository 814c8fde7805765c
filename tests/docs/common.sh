# shellcheck shell=bash
# Shared by the tests of the manual.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"
cd "${top_builddir:?}"

python3 -c 'import sys; sys.exit(sys.version_info < (3, 7))' || skip_all "there is no Python 3.7"

# run_python SCRIPT [ARGUMENT...]
run_python() {
    PYTHONPATH=$top_srcdir/man python3 -B "$top_srcdir/tests/docs/$1" "${@:2}"
}
