// Operators that copy what they are given into their output, so that a caller can see what reached the kernel.
#include "../op_kernel/templated_keys.h"
#include "graph/utils/type_utils.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Lists)
TILING_DATA_FIELD_DEF(uint8_t, count);
TILING_DATA_FIELD_DEF_ARR(int64_t, 2, ints);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(EchoTiling)
TILING_DATA_FIELD_DEF(bool, flag);
TILING_DATA_FIELD_DEF_STRUCT(Lists, lists);
TILING_DATA_FIELD_DEF(char, letter);
TILING_DATA_FIELD_DEF(float, scale);
TILING_DATA_FIELD_DEF(int16_t, number);
TILING_DATA_FIELD_DEF(uint32_t, cores);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Echo, EchoTiling)

static ge::graphStatus TileEcho(gert::TilingContext* context)
{
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    EchoTiling tiling;
    tiling.set_flag(*attrs->GetBool(0));
    tiling.set_number(*attrs->GetInt(1));
    tiling.set_scale(*attrs->GetFloat(2) + attrs->GetListFloat(5)->GetData()[0]);
    tiling.set_letter(attrs->GetStr(3)[1]);
    tiling.lists.set_count(attrs->GetListInt(4)->GetSize());
    tiling.lists.set_ints(attrs->GetListInt(4)->GetData());
    tiling.set_cores(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv());
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(context->GetOptionalInputShape(1) != nullptr ? 2 : 1);
    return context->SetBlockDim(1);
}

// The values of its first input say what to decide: status, blocks, key, workspace bytes and tiling bytes.
static ge::graphStatus TileSteered(gert::TilingContext* context)
{
    const int64_t usual[] = {0, 1, 0, 32 << 20, 8};
    const int64_t* given = context->GetInputTensor(0)->GetData<int64_t>();
    const int64_t* orders = given != nullptr ? given : usual;
    context->SetSimdNumBlocks(orders[1]);
    context->SetTilingKey(orders[2]);
    context->GetWorkspaceSizes(1)[0] = orders[3];
    *context->GetTilingData<int64_t>() = 100;
    context->GetRawTilingData()->SetDataSize(orders[4]);
    return orders[0];
}

static ge::graphStatus TileTemplated(gert::TilingContext* context)
{
    const int64_t size = context->GetOutputShape(0)->GetStorageShape().GetShapeSize();
    ASCENDC_TPL_SEL_PARAM(context, context->GetOutputDesc(0)->GetDataType(), size, size > 4);
    return context->SetBlockDim(1);
}

// What it was told of its inputs: a list, a scalar, a list of scalars, and a tensor after them.
static ge::graphStatus TileListed(gert::TilingContext* context)
{
    const size_t members = context->GetComputeNodeInfo()->GetInputInstanceInfo(0)->GetInstanceNum();
    uint32_t bytes = 0;
    ge::TypeUtils::GetDataTypeLength(context->GetDynamicInputDesc(0, 0)->GetDataType(), bytes);
    const float facts[] = {
        static_cast<float>(members),
        static_cast<float>(context->GetDynamicInputShape(0, members - 1)->GetStorageShape().GetDim(0)),
        static_cast<float>(context->GetDynamicInputTensor(0, members) == nullptr),
        static_cast<float>(bytes),
        static_cast<float>(context->GetRequiredInputTensor(2)->GetData<int64_t>()[1]),
        static_cast<float>(context->GetInputShape(members + 2) == context->GetRequiredInputShape(3)),
    };
    context->GetRawTilingData()->Append(facts, 6);
    return context->SetBlockDim(1);
}

} // namespace optiling

namespace ops {

struct Echo : OpDef {
    explicit Echo(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT16, ge::DT_INT32});
        Input("extra").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        Attr("flag").Bool();
        Attr("number").Int();
        Attr("scale").Float();
        Attr("word").AttrType(OPTIONAL).String("abc");
        Attr("ints").AttrType(OPTIONAL).ListInt({-5, 6});
        Attr("floats").ListFloat();
        AICore().SetTiling(optiling::TileEcho).AddConfig("ascend910b");
    }
};
OP_ADD(Echo);

struct Steered : OpDef {
    explicit Steered(const char* name) : OpDef(name)
    {
        Input("orders").DataType({ge::DT_INT64}).ValueDepend(REQUIRED);
        Input("total").DataType({ge::DT_FLOAT});
        Output("total").DataType({ge::DT_FLOAT});
        AICore().SetTiling(optiling::TileSteered).AddConfig("ascend910b");
    }
};
OP_ADD(Steered);

struct Templated : OpDef {
    explicit Templated(const char* name) : OpDef(name)
    {
        Output("y").DataType({ge::DT_FLOAT});
        AICore().SetTiling(optiling::TileTemplated).AddConfig("ascend910b");
    }
};
OP_ADD(Templated);

struct Listed : OpDef {
    explicit Listed(const char* name) : OpDef(name)
    {
        Input("parts").ParamType(DYNAMIC).DataTypeList({ge::DT_FLOAT, ge::DT_INT16}).FormatList({ge::FORMAT_ND});
        Input("factor").Follow("parts").Scalar().To("last");
        Input("steps").DataTypeList({ge::DT_INT64}).ScalarList().To(ge::DT_INT64);
        Input("last").Follow("factor", FollowType::DTYPE).FormatList({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ});
        Output("y").DataTypeList({ge::DT_FLOAT});
        AICore().SetTiling(optiling::TileListed).AddConfig("ascend910b");
    }
};
OP_ADD(Listed);

} // namespace ops
