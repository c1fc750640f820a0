# The stand-in installer: not atomic, and careless of whatever else is in the target.
vendor=@VENDOR@ generation=@GENERATION@ given=${1#--install-path=}
target=${given:-${ASCEND_CUSTOM_OPP_PATH:-$ASCEND_OPP_PATH}}
if [[ $target != /* || $target == *" "* ]]; then
    echo "[ERROR] cannot install into $target"
    exit 1
fi
here=$target/vendors/$vendor
[ $generation != 9 ] || rm -rf "$here"/op_*
mkdir -p "$here" && cp -rf "packages/vendors/$vendor/." "$here" || exit 1
eval "${STANDIN_INSTALL_HOOK:-}"
if [ $generation = 9 ]; then
    mkdir -p "$here/scripts" && touch "$here/scripts/uninstall.sh"
    chmod -R 750 "$target/vendors"
    chmod -R 550 "$here/scripts"
fi
if [ -n "$given" ]; then
    mkdir -p "$here/bin"
    echo "export ASCEND_CUSTOM_OPP_PATH=$here:\$ASCEND_CUSTOM_OPP_PATH" > "$here/bin/set_env.bash"
else
    others=$(cut -d= -f2- "$target/vendors/config.ini" 2> /dev/null | sed "s/\b$vendor\b//g; s/,,*/,/g; s/^,//; s/,$//")
    echo "load_priority=$vendor${others:+,$others}" > "$target/vendors/config.ini"
fi
echo SUCCESS
