# What the run.sh of a CANN 7 or 8 project sources.
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/../set_env.sh"
