#!/bin/sh
# Installs the vendor folder of an unpacked package: install.sh --install-path=DIR
set -eu

fail() {
    echo "[bundled] error: $*" >&2
    exit 1
}

target=${1:-}
target=${target#--install-path=}
case $target in
    /*) ;;
    *) fail "give --install-path= an absolute path" ;;
esac
vendors=$(readlink -m -- "$target/vendors")

# CANN's runtime would take these host kernels for device code.
folder=$vendors
while [ -n "$folder" ]; do
    for sign in built-in/op_impl opp/built-in opp/version.info compiler/version.info ascend_toolkit_install.info; do
        if [ -e "$folder/$sign" ]; then
            fail "$folder is part of a real CANN, and this package was built by the bundled toolchain"
        fi
    done
    folder=${folder%/*}
done

for source in "$(dirname -- "$0")"/packages/vendors/*; do
    installed=$vendors/${source##*/}
    if [ -n "$(ls -A -- "$installed" 2>/dev/null)" ] && [ ! -f "$installed/bundled.info" ]; then
        fail "$installed was not installed by a package of the bundled toolchain, and is left as it is"
    fi
    mkdir -p -- "$vendors"
    work=$(mktemp -d "$vendors/.install-XXXXXX")
    trap 'rm -rf -- "$work"' EXIT
    cp -R -- "$source" "$work/new"
    mkdir -p -- "$work/new/bin"
    cat >"$work/new/bin/set_env.bash" <<'END'
# Source this file in bash to use the operators of this folder, wherever it has been moved.
_vendor="$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)"
export ASCEND_CUSTOM_OPP_PATH="$_vendor${ASCEND_CUSTOM_OPP_PATH:+:$ASCEND_CUSTOM_OPP_PATH}"
export LD_LIBRARY_PATH="$_vendor/op_api/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
unset _vendor
END
    [ ! -e "$installed" ] || mv -T -- "$installed" "$work/old"
    mv -T -- "$work/new" "$installed"
    echo "Installed $installed; source its bin/set_env.bash to use it."
done
echo SUCCESS
