# Source this file in bash to use ascrun's bundled toolchain as if it were a CANN install.

if [ -z "${BASH_VERSION:-}" ]; then
    echo "set_env.sh must be sourced by bash" >&2
    return 1
fi

_ascrun_prepend() {
    local rest=":${!1:-}:"
    rest="${rest//":$2:"/:}"
    rest="${rest#:}"
    rest="${rest%:}"
    export "$1=$2${rest:+:$rest}"
}

ASCEND_HOME_PATH="$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")"
export ASCEND_HOME_PATH
export ASCEND_TOOLKIT_HOME="$ASCEND_HOME_PATH"
export ASCEND_AICPU_PATH="$ASCEND_HOME_PATH"
export ASCEND_OPP_PATH="$ASCEND_HOME_PATH/opp"
_ascrun_prepend PATH "$ASCEND_HOME_PATH/bin"
_ascrun_prepend CMAKE_PREFIX_PATH "$ASCEND_HOME_PATH/lib64/cmake"
unset -f _ascrun_prepend
