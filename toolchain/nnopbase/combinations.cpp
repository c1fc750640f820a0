#include "combinations.h"

#include "core.h"

namespace ascrun::op {
namespace {

constexpr size_t MAX_COMBINATIONS = 4096;

template <typename T>
void RepeatEach(std::vector<T>& values, size_t times)
{
    std::vector<T> repeated;
    for (const T value : values) {
        repeated.insert(repeated.end(), times, value);
    }
    values = repeated;
}

class Combinations {
public:
    explicit Combinations(ops::OpDef& definition) : definition_(definition.declared)
    {
        for (auto* side : {&definition_.inputs, &definition_.outputs}) {
            for (ops::OpParamDef& tensor : *side) {
                tensors_.push_back(&tensor);
                count_ = std::max({count_, tensor.declared.types.size(), tensor.declared.formats.size()});
            }
        }
    }

    void SpellOut()
    {
        for (ops::OpParamDef* tensor : tensors_) {
            Cross(*tensor, tensor->declared.typeList, tensor->declared.types);
            Cross(*tensor, tensor->declared.formatList, tensor->declared.formats);
        }
        // In the order of the definition, so that a chain of followers works.
        for (ops::OpParamDef* tensor : tensors_) {
            Follow(*tensor);
        }
    }

private:
    // Each entry of a list goes with every combination so far.
    template <typename T>
    void Cross(const ops::OpParamDef& owner, const std::vector<T>& list, std::vector<T>& column)
    {
        if (list.empty()) {
            return;
        }
        if (!column.empty()) {
            Reject(owner, "has both DataType and DataTypeList, or both Format and FormatList");
        }
        if (count_ * list.size() > MAX_COMBINATIONS) {
            Reject(owner, Format("brings the type combinations to more than %zu", MAX_COMBINATIONS));
        }
        for (ops::OpParamDef* tensor : tensors_) {
            RepeatEach(tensor->declared.types, list.size());
            RepeatEach(tensor->declared.formats, list.size());
        }
        for (size_t earlier = 0; earlier < count_; ++earlier) {
            column.insert(column.end(), list.begin(), list.end());
        }
        count_ *= list.size();
    }

    void Follow(ops::OpParamDef& tensor)
    {
        auto& own = tensor.declared;
        const std::string name = own.follows.Get();
        if (name.empty()) {
            return;
        }
        for (const ops::OpParamDef& input : definition_.inputs) {
            if (&input == &tensor) {
                break;
            }
            if (name == input.declared.name.Get()) {
                const bool inAll = own.followsIn == ops::FollowType::ALL;
                own.types = inAll || own.followsIn == ops::FollowType::DTYPE ? input.declared.types : own.types;
                own.formats = inAll || own.followsIn == ops::FollowType::FORMAT ? input.declared.formats : own.formats;
                return;
            }
        }
        Reject(tensor, "follows " + name + ", which is not an earlier input");
    }

    [[noreturn]] void Reject(const ops::OpParamDef& tensor, const std::string& mistake) const
    {
        Fault(NO_SITE, "operator %s: %s %s", definition_.type.Get(), tensor.declared.name.Get(), mistake.c_str());
    }

    decltype(ops::OpDef::declared)& definition_;
    std::vector<ops::OpParamDef*> tensors_;
    size_t count_ = 1;
};

} // namespace

void SpellOutCombinations(ops::OpDef& definition) { Combinations(definition).SpellOut(); }

} // namespace ascrun::op
