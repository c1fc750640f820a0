#!/bin/sh
# gen_ops_filter.sh GENERATED_FOLDER OUTPUT_FOLDER
# Lists the operators that a framework plugin may use. Plugins need real CANN, so there are none.
echo '{}' >"$2/npu_supported_ops.json"
