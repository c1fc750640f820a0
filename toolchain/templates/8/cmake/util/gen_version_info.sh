#!/bin/sh
# gen_version_info.sh CANN_FOLDER OUTPUT_FOLDER
echo custom_opp_compiler_version=bundled >"$2/version.info"
