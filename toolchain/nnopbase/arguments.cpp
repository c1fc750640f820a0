#include "arguments.h"

#include "device.h"
#include "values.h"

namespace ascrun::op {
namespace {

// Whether a format is plain row-major data with names for its dimensions, which a kernel for ND takes too.
bool IsRowMajor(ge::Format format)
{
    return format == ge::FORMAT_NCHW || format == ge::FORMAT_NHWC || format == ge::FORMAT_HWCN ||
           format == ge::FORMAT_NCDHW || format == ge::FORMAT_NDHWC || format == ge::FORMAT_NC ||
           format == ge::FORMAT_NCL;
}

bool AllFit(const std::vector<ops::OpParamDef>& params, const std::vector<const gert::Tensor*>& given,
            size_t combination, bool exactFormat)
{
    for (size_t index = 0; index < params.size(); ++index) {
        if (given[index] == nullptr) {
            continue;
        }
        const auto& declared = params[index].declared;
        const ge::Format wanted = declared.formats.empty() ? ge::FORMAT_ND : declared.formats.at(combination);
        const ge::Format format = given[index]->GetStorageFormat();
        const bool formatFits = format == wanted || (!exactFormat && wanted == ge::FORMAT_ND && IsRowMajor(format));
        if (given[index]->GetDataType() != declared.types.at(combination) || !formatFits) {
            return false;
        }
    }
    return true;
}

std::string Signature(const std::vector<ops::OpParamDef>& params, const std::vector<const gert::Tensor*>& given)
{
    std::string text;
    for (size_t index = 0; index < params.size(); ++index) {
        if (given[index] != nullptr) {
            text += Format(" %s=%s/%s", params[index].declared.name.Get(), NameOf(given[index]->GetDataType()),
                           NameOf(given[index]->GetStorageFormat()));
        }
    }
    return text;
}

// Whether an argument that is passed by pointer is there. Only an optional one may be missing.
bool IsGiven(const Argument& argument, const Text& name, ops::Option option)
{
    if (argument.pointer == nullptr && option != ops::OPTIONAL) {
        throw Refusal{NULL_PARAMETER, Format("%s is required, and is null", name.Get())};
    }
    if (argument.pointer != nullptr && argument.kind != Argument::STRING) {
        RequireLive(argument.pointer, Format("the argument %s", name.Get()).c_str());
    }
    return argument.pointer != nullptr;
}

} // namespace

DeviceBytes CopyToDevice(const void* bytes, size_t count)
{
    auto* copy = static_cast<uint8_t*>(Allocate(count, true, NO_SITE));
    if (copy == nullptr) {
        Fault(NO_SITE, "out of device memory");
    }
    std::copy_n(static_cast<const uint8_t*>(bytes), count, copy);
    return DeviceBytes(copy, [](uint8_t* pointer) { Release(pointer, true); });
}

BoundArguments::BoundArguments(const ops::OpDef& definition, const Argument* arguments, size_t count)
    : definition_(definition)
{
    const auto& declared = definition.declared;
    if (count != declared.inputs.size() + declared.attrs.size() + declared.outputs.size()) {
        Fault(NO_SITE, "the aclnn function of %s does not match its tiling library; build the package again",
              declared.type.Get());
    }
    for (const ops::OpParamDef& input : declared.inputs) {
        inputs_.push_back(BindTensor(input, *arguments++));
    }
    for (const ops::OpAttrDef& attr : declared.attrs) {
        attributes_.push_back(BindAttribute(attr, *arguments++));
    }
    for (const ops::OpParamDef& output : declared.outputs) {
        outputs_.push_back(BindTensor(output, *arguments++));
    }
}

const gert::Tensor* BoundArguments::BindTensor(const ops::OpParamDef& tensor, const Argument& argument)
{
    if (!IsGiven(argument, tensor.declared.name, tensor.declared.option)) {
        addresses.push_back(nullptr);
        return nullptr;
    }
    if (argument.kind != Argument::TENSOR) {
        return BindArray(tensor, argument);
    }
    const auto& given = *static_cast<const aclTensor*>(argument.pointer);
    if (!given.isContiguous) {
        Unsupported(Format("the tensor %s, which is not contiguous", tensor.declared.name.Get()).c_str());
    }
    addresses.push_back(given.data);
    return &tensors_.emplace_back(given.shape, given.type, given.format, nullptr);
}

// An input whose values the tiling function reads. The kernel gets a copy on the device.
const gert::Tensor* BoundArguments::BindArray(const ops::OpParamDef& tensor, const Argument& argument)
{
    const auto& array = *static_cast<const Array*>(argument.pointer);
    gert::StorageShape shape;
    shape.MutableOriginShape() = shape.MutableStorageShape() = {static_cast<int64_t>(array.count)};
    addresses.push_back(copies.emplace_back(CopyToDevice(array.bytes.data(), array.bytes.size())).get());
    return &tensors_.emplace_back(shape, tensor.declared.types.at(0), ge::FORMAT_ND, Keep(array.bytes));
}

const void* BoundArguments::BindAttribute(const ops::OpAttrDef& attr, const Argument& argument)
{
    const auto& declared = attr.declared;
    if (argument.kind == Argument::BOOL || argument.kind == Argument::INT) {
        // The hosts are little-endian, so the first byte of an int64_t is the bool.
        return Keep(BytesOf(&argument.integer, 1));
    }
    if (argument.kind == Argument::FLOAT) {
        const auto value = static_cast<float>(argument.real);
        return Keep(BytesOf(&value, 1));
    }
    const bool isGiven = IsGiven(argument, declared.name, declared.option);
    if (argument.kind == Argument::STRING) {
        return isGiven ? argument.pointer : declared.defaultValue.data();
    }
    const auto& bytes = isGiven ? static_cast<const Array*>(argument.pointer)->bytes : declared.defaultValue;
    const size_t elementBytes = argument.kind == Argument::INT_ARRAY     ? sizeof(int64_t)
                                : argument.kind == Argument::FLOAT_ARRAY ? sizeof(float)
                                                                         : sizeof(bool);
    return &lists_.emplace_back(Keep(bytes), bytes.size() / elementBytes);
}

const void* BoundArguments::Keep(std::vector<char> bytes) { return values_.emplace_back(std::move(bytes)).data(); }

size_t BoundArguments::Combination() const
{
    const auto& declared = definition_.declared;
    for (const bool exactFormat : {true, false}) {
        for (size_t combination = 0; combination < declared.outputs.at(0).declared.types.size(); ++combination) {
            if (AllFit(declared.inputs, inputs_, combination, exactFormat) &&
                AllFit(declared.outputs, outputs_, combination, exactFormat)) {
                return combination;
            }
        }
    }
    throw Refusal{INVALID_PARAMETER, "the operator has no type combination with" +
                                         Signature(declared.inputs, inputs_) + Signature(declared.outputs, outputs_)};
}

bool BoundArguments::HasOnlyEmptyOutputs() const
{
    return std::all_of(outputs_.begin(), outputs_.end(),
                       [](const gert::Tensor* output) { return output == nullptr || output->GetShapeSize() == 0; });
}

gert::ExtendedKernelContext BoundArguments::Node() const
{
    return {definition_.declared.type.Get(), inputs_, outputs_, gert::RuntimeAttrs(attributes_)};
}

} // namespace ascrun::op
