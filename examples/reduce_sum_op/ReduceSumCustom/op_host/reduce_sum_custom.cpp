#include <algorithm>
#include <cstdint>

#include "../op_kernel/reduce_sum_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

constexpr int64_t TILE_COLUMNS = 256;

// The one axis that `dim` names, counted from the front; or -1 if it names none, or several.
int64_t AxisOf(const gert::RuntimeAttrs* attrs, const gert::Shape& shape)
{
    const gert::TypedContinuousVector<int64_t>* dim = attrs->GetListInt(0);
    const int64_t rank = shape.GetDimNum();
    if (dim == nullptr || dim->GetSize() != 1 || dim->GetData()[0] < -rank || dim->GetData()[0] >= rank) {
        return -1;
    }
    return (dim->GetData()[0] + rank) % rank;
}

int64_t Product(const gert::Shape& shape, size_t begin, size_t end)
{
    int64_t product = 1;
    for (size_t axis = begin; axis < end; ++axis) {
        product *= shape.GetDim(axis);
    }
    return product;
}

ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int64_t axis = AxisOf(context->GetAttrs(), shape);
    if (axis < 0 || shape.GetShapeSize() <= 0 || shape.GetShapeSize() > INT32_MAX) {
        return ge::GRAPH_FAILED;
    }
    const int64_t outer = Product(shape, 0, axis);
    const int64_t columns = Product(shape, axis + 1, shape.GetDimNum());
    if (context->GetOutputShape(0)->GetStorageShape().GetShapeSize() != outer * columns) {
        return ge::GRAPH_FAILED;
    }

    ReduceSumCustomTilingData* tiling = context->GetTilingData<ReduceSumCustomTilingData>();
    tiling->outer = outer;
    tiling->rows = shape.GetDim(axis);
    tiling->columns = columns;
    tiling->tileColumns = TILE_COLUMNS;

    const int64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    context->SetBlockDim(std::min(cores, outer * ((columns + TILE_COLUMNS - 1) / TILE_COLUMNS)));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferOutputShape(gert::InferShapeContext* context)
{
    const gert::Shape& shape = *context->GetInputShape(0);
    const int64_t axis = AxisOf(context->GetAttrs(), shape);
    if (axis < 0) {
        return ge::GRAPH_FAILED;
    }
    *context->GetOutputShape(0) = shape;
    context->GetOutputShape(0)->SetDim(axis, 1);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferOutputType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

} // namespace

namespace ops {

class ReduceSumCustom : public OpDef {
public:
    explicit ReduceSumCustom(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("dim").AttrType(REQUIRED).ListInt();
        SetInferShape(InferOutputShape).SetInferDataType(InferOutputType);
        AICore().SetTiling(Tile).AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend950");
    }
};

OP_ADD(ReduceSumCustom);

} // namespace ops
