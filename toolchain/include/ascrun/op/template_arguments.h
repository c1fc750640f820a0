// The tables behind the ASCENDC_TPL macros: the parameters of a kernel template, and the combinations to compile.
#pragma once

#include <cstdint>
#include <vector>

namespace ascrun {
namespace op {

struct TemplateParameter {
    // TYPE is passed to the kernel as a type, and the others as numbers. A HINT is not passed.
    enum Kind { TYPE, ENUMERATED, UINT, BOOL, HINT };

    const char* name;
    Kind kind;
    uint64_t bits;
    std::vector<uint64_t> values;
};

using TemplateParameters = std::vector<TemplateParameter>;

struct TemplateTable {
    const char* operatorType;
    TemplateParameters declared;
    std::vector<TemplateParameters> selected;
};

extern "C" bool AscrunRegisterTemplate(TemplateTable (*table)());
extern "C" uint64_t AscrunTemplateKey(const TemplateParameters& declared, const std::vector<uint64_t>& arguments);

template <typename... Arguments>
uint64_t TemplateKey(const TemplateParameters& declared, Arguments... arguments)
{
    return AscrunTemplateKey(declared, {static_cast<uint64_t>(arguments)...});
}

} // namespace op
} // namespace ascrun
