#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(Templated, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(SIZE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 3, 5, 300),
                      ASCENDC_TPL_BOOL_DECL(IS_LARGE, 0, 1));

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16, C_DT_FLOAT),
                                     ASCENDC_TPL_UINT_SEL(SIZE, ASCENDC_TPL_UI_RANGE, 1, 3, 4),
                                     ASCENDC_TPL_BOOL_SEL(IS_LARGE, 0)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
                                     ASCENDC_TPL_UINT_SEL(SIZE, ASCENDC_TPL_UI_LIST, 300),
                                     ASCENDC_TPL_BOOL_SEL(IS_LARGE, 1)));
