# shellcheck shell=bash
# Sourced by the tests that build a program with kernels as its author would.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

# build_and_run COMMAND...
# Installs the library, and gives the command what pkg-config says. It runs beside app.hip and
# other.hip, and must make a.out.
build_and_run() {
    local root=$scratch/root description library use
    make -C "$top_builddir" install DESTDIR="$root" >/dev/null || fault "make install failed"
    description=$(find "$root" -name communication.pc)
    library=$(find "$root" -name libcommunication.so)
    read -ra use < <(PKG_CONFIG_PATH=${description%/*} PKG_CONFIG_SYSROOT_DIR=$root \
        pkg-config --cflags --libs communication)
    cp "$top_srcdir"/tests/build/{app,other}.hip "$scratch"
    cd "$scratch" || exit 99
    if "$@" "${use[@]}"; then
        expect 0 'copied 42|there is no GPU' env LD_LIBRARY_PATH="${library%/*}:${LD_LIBRARY_PATH-}" \
            "$top_srcdir/tests/launch" alone "$scratch/a.out"
    else
        fault "this failed: $* ${use[*]}"
    fi
}
