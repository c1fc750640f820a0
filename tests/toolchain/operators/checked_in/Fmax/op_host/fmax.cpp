// Raises x to a floor, in place. It declares no output, and its tiling reads the floor with no ValueDepend.
#include "graph/utils/type_utils.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

BEGIN_TILING_DATA_DEF(Plan)
TILING_DATA_FIELD_DEF(uint32_t, bytes);
TILING_DATA_FIELD_DEF(float, floor);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Fmax, Plan)

static ge::graphStatus Tile(gert::TilingContext* context)
{
    uint32_t size = 0;
    ge::TypeUtils::GetDataTypeLength(context->GetInputDesc(0)->GetDataType(), size);
    Plan plan;
    plan.set_bytes(size * context->GetInputTensor(0)->GetShapeSize());
    plan.set_floor(*context->GetInputTensor(1)->GetData<float>());
    plan.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(plan.GetDataSize());
    return context->SetBlockDim(1);
}

struct Fmax : ops::OpDef {
    explicit Fmax(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT});
        Input("floor").DataType({ge::DT_FLOAT});
        AICore().SetTiling(Tile).AddConfig("ascend310b");
    }
};
OP_ADD(Fmax);
