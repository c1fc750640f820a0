#!/bin/sh
{
# An operator package of ascrun's bundled toolchain: this script, then a gzipped tar archive. The braces make the shell
# read all of the script before it runs any, so a file that was cut short here fails too.
set -eu
bytes=@BYTES@
sha256=@SHA256@

fail() {
    echo "[bundled] error: $*" >&2
    exit 1
}

usage() {
    cat <<END
An operator package of ascrun's bundled toolchain. Its kernels run on the host, and not on an NPU.

  --install-path=DIR   install into DIR/vendors; by default DIR is \$ASCEND_OPP_PATH
  --extract=DIR        only unpack into DIR
  --list               only list the files
  --check, --noexec    only verify the archive
  --quiet, --nox11     accepted, as there are no questions and no windows
END
}

action=install
target=${ASCEND_OPP_PATH:-}
for argument; do
    case $argument in
        --install-path=*) target=${argument#*=} ;;
        --extract=?*) action=extract folder=${argument#*=} ;;
        --list) action=list ;;
        --check | --noexec) [ "$action" != install ] || action=check ;;
        --quiet | --nox11) ;;
        --help | -h) usage && exit 0 ;;
        *) usage >&2 && fail "unknown option $argument" ;;
    esac
done

payload() { tail -c "$bytes" <"$0"; }
# With -m the files get today's date, so that a caller's build sees that they are new.
unpack() { payload | (cd -- "$1" && tar -xzmf - --no-same-owner); }

[ "$(payload | sha256sum)" = "$sha256  -" ] || fail "$0 is cut short or damaged; build or copy it again"
case $action in
    check) echo "The archive is whole." ;;
    list) payload | tar -tzf - ;;
    extract)
        mkdir -p -- "$folder"
        unpack "$folder"
        ;;
    install)
        folder=$(mktemp -d)
        trap 'rm -rf -- "$folder"' EXIT
        trap 'exit 1' HUP INT TERM
        unpack "$folder"
        sh "$folder/install.sh" "--install-path=$target"
        ;;
esac
exit 0
}
