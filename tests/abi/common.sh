# shellcheck shell=bash
# Sourced by the tests of other languages, which use the shared library.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

libraries=${top_builddir:?}/.libs
[[ -e $libraries/libcommunication.so ]] || skip_all "the shared library is not part of this build"
export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# A sanitizer's runtime must be the first library of a program that was built without it.
runtime=$(ldd "$libraries/libcommunication.so" | awk '/lib[at]san/ { print $3 }')
sanitizer=("LD_PRELOAD=$runtime" "ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0")

# each_hears_the_previous, then the arguments of `start` for a job of three.
each_hears_the_previous() {
    local output status=0 locale
    output=$(start "${sanitizer[@]}" "$@") || status=$?
    echo "$output"
    ((status != 77)) || skip_all "$1 is impossible here"
    ((status == 0)) || fail "it gave status $status"
    for locale in 0 1 2; do
        grep -q "locale $locale of 3 heard from locale $(((locale + 2) % 3))" <<<"$output" ||
            fail "locale $locale did not hear from the previous one"
    done
}
