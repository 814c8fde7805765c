#!/usr/bin/env bash
# usage: use_installed.sh LIBDIR [DESTDIR]
# Builds and runs programs elsewhere, through pkg-config and CMake, with the installed files alone.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

libdir=${2-}$1
export PKG_CONFIG_PATH=$libdir/pkgconfig:${PKG_CONFIG_PATH-} PKG_CONFIG_SYSROOT_DIR=${2-}
read -ra compile <<<"$CC $CFLAGS $LDFLAGS"
placement=node:2
"$top_srcdir/tests/launch" --which >/dev/null || placement=alone
cp "$top_srcdir/examples/hello.c" "$top_srcdir/tests/shmem/ring.c" "$scratch"
cd "$scratch" || exit 99

# runs PATTERN PROGRAM
runs() {
    expect 0 "$1" "$top_srcdir/tests/launch" "$placement" "$scratch/$2"
}

if [[ -e $libdir/libcommunication.so ]]; then
    echo "== pkg-config, shared"
    read -ra use < <(pkg-config --cflags --libs communication)
    expect 0 '' "${compile[@]}" hello.c "${use[@]}" -Wl,-rpath,"$libdir" -o shared
    runs 'locale 0 of . heard' shared
fi

if [[ -e $libdir/libcommunication.a ]]; then
    echo "== pkg-config, static"
    read -ra use < <(pkg-config --static --cflags --libs communication)
    expect 0 '' "${compile[@]}" hello.c "${use[@]/#-lcommunication/-l:libcommunication.a}" -o static
    ! readelf --dynamic static | grep 'NEEDED.*libcommunication' || fault "it is not static"
    runs 'locale 0 of . heard' static
fi

have cmake || finish
echo "== CMake"
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(Communication 999 QUIET NO_DEFAULT_PATH PATHS "${WHERE}")
if(Communication_FOUND)
    message(FATAL_ERROR "a release that is too old was accepted")
endif()
find_package(Communication 1.0 REQUIRED NO_DEFAULT_PATH PATHS "${WHERE}")
add_executable(hello hello.c)
target_link_libraries(hello PRIVATE Communication::communication)
add_executable(ring ring.c)
target_link_libraries(ring PRIVATE Communication::shmem)
END
expect 0 '' cmake -S . -B built -DWHERE="$libdir/cmake"
expect 0 '' env -u MAKEFLAGS cmake --build built
runs 'locale 0 of . heard' built/hello
runs 'the sum is' built/ring
finish
