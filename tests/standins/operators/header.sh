#!/bin/bash
# The front of a stand-in .run. As in the real one, only --noexec stops the install, and a space in the path by which
# it is started loses the installer's arguments. It takes those only if the project had a help.info.
lists_options=yes
install=yes folder= arguments=()
for option; do
    case $option in
        --noexec) install= ;;
        --extract=*) folder=${option#*=} ;;
        --install-path=*) [ -n "$lists_options" ] || { echo "Usage: $0"; exit 1; }; arguments+=("$option") ;;
        --check | --quiet | --nox11) ;;
        *) echo "Unrecognized flag : $option"; exit 1 ;;
    esac
done
[[ $0 != *" "* ]] || arguments=()
folder=${folder:-$(mktemp -d "${TMPDIR:-$HOME}/selfgz.XXXXXX")}
mkdir -p "$folder"
start=$(($(grep -anm1 '^exit$' "$0" | cut -d: -f1) + 1))
tail -n "+$start" "$0" | tar -xzC "$folder" 2> /dev/null || { echo "Error in SHA256 checksums"; exit 2; }
[ -z "$install" ] || (cd "$folder" && bash install.sh "${arguments[@]}")
exit
