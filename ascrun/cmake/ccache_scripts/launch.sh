# launch.sh COMPILER ARGUMENT...
#
# ccache does not know Ascend C, and would never cache it. So it is shown a C++ compile, in depend mode, where it does
# not preprocess. On a miss it starts restore_arguments, which gives the compiler the real ones.

compiler=$1
shift
[[ $compiler == */bisheng ]] || exec "$ASCRUN_CCACHE" "$compiler" "$@"
# Without a dependency file ccache would preprocess. GEN_ACLRT writes headers, which a hit would not bring back.
[[ " $* " == *" -MD "* && " $* " != *GEN_ACLRT* && " $* " != *" -x c++ "* ]] || exec "$compiler" "$@"

arguments=(-x c++)
while [ $# -gt 0 ]; do
    case "$1 ${2:-}" in
        "-x asc") arguments+=(-DASCRUN_LANGUAGE_IS_ASC); shift ;;
        *) arguments+=("$1") ;;
    esac
    shift
done
# The prefix is split at spaces, so it is found through PATH.
export CCACHE_DEPEND=1 CCACHE_PREFIX=restore_arguments PATH="$PATH:${0%/*}"
# A dependency file may list the host compiler, in whose bytes ccache finds __TIME__ and then caches nothing.
export CCACHE_SLOPPINESS="time_macros${CCACHE_SLOPPINESS:+,$CCACHE_SLOPPINESS}"
export CCACHE_COMPILERCHECK="string:$ASCRUN_COMPILER_ID"
exec "$ASCRUN_CCACHE" "$compiler" "${arguments[@]}"
