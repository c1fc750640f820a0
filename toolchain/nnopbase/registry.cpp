#include "registry.h"

#include <dlfcn.h>
#include <link.h>

#include <mutex>

#include "combinations.h"
#include "core.h"

namespace ascrun::op {
namespace {

// A definition as the packages that call AscrunRegisterOperator lay it out.
struct FirstDefinition {
    struct Tensor {
        Text name;
        ops::Option option;
        std::vector<ge::DataType> types;
        std::vector<ge::Format> formats;
        bool valueDepend;
    };

    Text type;
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;
    std::vector<ops::OpAttrDef> attrs;
    ops::OpAICoreDef aiCore;
};

ops::OpDef Upgraded(const FirstDefinition& first)
{
    ops::OpDef definition(first.type.Get());
    const auto copy = [](const FirstDefinition::Tensor& from, ops::OpParamDef& to) {
        to.ParamType(from.option).DataType(from.types).Format(from.formats).declared.valueDepend = from.valueDepend;
    };
    for (const auto& input : first.inputs) {
        copy(input, definition.Input(input.name.Get()));
    }
    for (const auto& output : first.outputs) {
        copy(output, definition.Output(output.name.Get()));
    }
    definition.declared.attrs = first.attrs;
    definition.declared.aiCore = first.aiCore;
    return definition;
}

// Everything that any library has registered. Two vendors may both have an operator of one name.
struct Registered {
    std::mutex mutex;
    std::vector<ops::OpDef (*)()> operators;
    std::vector<FirstDefinition (*)()> firstOperators;
    std::vector<std::pair<std::string, LayoutFunction>> tilings;
    std::vector<TemplateTable (*)()> templates;
};

Registered& Registry()
{
    static auto& registered = *new Registered;
    return registered;
}

template <typename Function>
bool IsIn(void* library, Function function)
{
    link_map* wanted = nullptr;
    void* found = nullptr;
    Dl_info symbol;
    return dlinfo(library, RTLD_DI_LINKMAP, &wanted) == 0 &&
           dladdr1(reinterpret_cast<void*>(function), &symbol, &found, RTLD_DL_LINKMAP) != 0 && found == wanted;
}

} // namespace

void* OpenLibrary(const std::string& path)
{
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) {
        Fault(NO_SITE, "cannot load a part of the operator: %s", dlerror());
    }
    return library;
}

HostLibrary LoadHostLibrary(const std::string& path)
{
    void* library = OpenLibrary(path);
    HostLibrary loaded;
    const std::lock_guard<std::mutex> lock(Registry().mutex);
    for (const auto define : Registry().operators) {
        if (IsIn(library, define)) {
            SpellOutCombinations(loaded.operators.emplace_back(define()));
        }
    }
    for (const auto define : Registry().firstOperators) {
        if (IsIn(library, define)) {
            loaded.operators.push_back(Upgraded(define()));
        }
    }
    for (const auto& tiling : Registry().tilings) {
        if (IsIn(library, tiling.second)) {
            loaded.tilings.push_back(tiling);
        }
    }
    for (const auto table : Registry().templates) {
        if (IsIn(library, table)) {
            loaded.templates.push_back(table());
        }
    }
    return loaded;
}

extern "C" {

bool AscrunRegisterOperator(void (*define)())
{
    const std::lock_guard<std::mutex> lock(Registry().mutex);
    Registry().firstOperators.push_back(reinterpret_cast<FirstDefinition (*)()>(define));
    return true;
}

bool AscrunRegisterDefinition(ops::OpDef (*define)())
{
    const std::lock_guard<std::mutex> lock(Registry().mutex);
    Registry().operators.push_back(define);
    return true;
}

void AscrunRegisterTiling(const char* operatorType, LayoutFunction layout)
{
    const std::lock_guard<std::mutex> lock(Registry().mutex);
    Registry().tilings.emplace_back(operatorType, layout);
}

bool AscrunRegisterTemplate(TemplateTable (*table)())
{
    const std::lock_guard<std::mutex> lock(Registry().mutex);
    Registry().templates.push_back(table);
    return true;
}

} // extern "C"
} // namespace ascrun::op
