#!/bin/sh
# Reads from the installed libamdhip64 what the stand-in needs in order to pass for it.
#
# usage: describe-runtime.sh major|symbols LINK_COMMAND...
#   major     the number that ends its soname
#   symbols   a linker script that gives each function the version it has there
set -eu

wanted=$1
shift

# Only the linker knows which file the flags select.
scratch=$(mktemp)
trap 'rm -f "$scratch"' EXIT
library=$("$@" -shared -Wl,--trace -o "$scratch" |
    sed -n 's|^\(.*(\)\{0,1\}\([^()]*/libamdhip64\.so[.0-9]*\))\{0,1\}$|\2|p' | sed -n 1p)
if [ ! -f "$library" ]; then
    echo "$0: '$*' does not link libamdhip64" >&2
    exit 1
fi

case $wanted in
major)
    "${OBJDUMP:-objdump}" -p "$library" | sed -n 's/^ *SONAME  *libamdhip64\.so\.//p' | grep .
    ;;
symbols)
    "${OBJDUMP:-objdump}" -T "$library" | awk '
        / DF / && !/\*UND\*/ && $NF ~ /^(__)?hip/ && $(NF - 1) ~ /^hip/ {
            names[$(NF - 1)] = names[$(NF - 1)] "    " $NF ";\n"
        }
        END {
            split("before_queries calls_served find_reachable hang_spins hold_library launch wave_width", own)
            for (i in own)
                rest = rest "    standin_" own[i] ";\n"
            rest = rest "local:\n    *;\n"
            for (version in names) {
                printf "%s {\nglobal:\n%s%s};\n", version, names[version], rest
                rest = ""
            }
            if (rest != "")
                printf "{\nglobal:\n    hip*;\n    __hip*;\n%s};\n", rest
        }'
    ;;
*)
    echo "usage: $0 major|symbols LINK_COMMAND..." >&2
    exit 2
    ;;
esac
