// A key packs the arguments of a kernel template, the first in the lowest bits. A UINT is stored as its position among
// the declared values, and any other argument as itself.
#include "templates.h"

#include "ascendc/host_api/tiling/template_argument.h"
#include "core.h"
#include "values.h"

namespace ascrun::op {
namespace {

constexpr uint64_t MAX_TEMPLATE_VALUES = 4096;

// A UINT's list starts with a mode. Unless that is LIST, a number of ranges and their bounds come before the values.
std::vector<uint64_t> ValuesOf(const TemplateParameter& parameter)
{
    const std::vector<uint64_t>& words = parameter.values;
    if (parameter.kind != TemplateParameter::UINT) {
        return words;
    }
    if (!words.empty() && words[0] == ASCENDC_TPL_UI_LIST) {
        return {words.begin() + 1, words.end()};
    }
    if (words.size() < 2 || words[1] > (words.size() - 2) / 2) {
        Fault(NO_SITE, "the template parameter %s has fewer ranges than it says", parameter.name);
    }
    std::vector<uint64_t> values;
    auto word = words.begin() + 2;
    for (uint64_t range = 0; range < words[1]; ++range, word += 2) {
        if (word[1] - word[0] >= MAX_TEMPLATE_VALUES) {
            Fault(NO_SITE, "the template parameter %s has a range that is reversed or too long", parameter.name);
        }
        for (uint64_t step = 0; step <= word[1] - word[0]; ++step) {
            values.push_back(word[0] + step);
        }
    }
    values.insert(values.end(), word, words.end());
    return values;
}

std::vector<std::vector<uint64_t>> Product(const TemplateParameters& declared, const TemplateParameters& selected)
{
    std::vector<std::vector<uint64_t>> rows = {{}};
    for (const TemplateParameter& parameter : declared) {
        const auto chosen = std::find_if(selected.begin(), selected.end(), [&](const TemplateParameter& each) {
            return std::strcmp(each.name, parameter.name) == 0;
        });
        if (chosen == selected.end()) {
            Fault(NO_SITE, "an ASCENDC_TPL_ARGS_SEL has no values for %s", parameter.name);
        }
        std::vector<std::vector<uint64_t>> longer;
        for (const uint64_t value : ValuesOf(*chosen)) {
            for (const auto& row : rows) {
                longer.emplace_back(row).push_back(value);
            }
            if (longer.size() > MAX_TEMPLATE_VALUES) {
                Fault(NO_SITE, "an ASCENDC_TPL_ARGS_SEL has more than %lu combinations", MAX_TEMPLATE_VALUES);
            }
        }
        rows = std::move(longer);
    }
    return rows;
}

} // namespace

extern "C" uint64_t AscrunTemplateKey(const TemplateParameters& declared, const std::vector<uint64_t>& arguments)
{
    if (arguments.size() != declared.size()) {
        Fault(NO_SITE, "a tiling key of %zu template arguments, and %zu are declared", arguments.size(),
              declared.size());
    }
    uint64_t key = 0;
    uint64_t shift = 0;
    for (size_t index = 0; index < declared.size(); shift += declared[index++].bits) {
        const TemplateParameter& parameter = declared[index];
        const std::vector<uint64_t> values = ValuesOf(parameter);
        const auto found = std::find(values.begin(), values.end(), arguments[index]);
        const bool takesAny = parameter.kind != TemplateParameter::UINT &&
                              std::count(values.begin(), values.end(), ASCRUN_TPL_ANY) != 0;
        if (found == values.end() && !takesAny) {
            Fault(NO_SITE, "%lu is not a declared value of the template parameter %s", arguments[index],
                  parameter.name);
        }
        const uint64_t field = parameter.kind == TemplateParameter::UINT ? found - values.begin() : arguments[index];
        if (parameter.bits >= 64 || field >> parameter.bits != 0 || shift + parameter.bits > 64) {
            Fault(NO_SITE, "the template parameter %s does not fit its %lu bits of the tiling key", parameter.name,
                  parameter.bits);
        }
        key |= field << shift;
    }
    return key;
}

std::vector<Instantiation> Instantiations(const TemplateTable& table)
{
    std::vector<Instantiation> all;
    for (const TemplateParameters& selected : table.selected) {
        for (const std::vector<uint64_t>& row : Product(table.declared, selected)) {
            Instantiation& each = all.emplace_back(Instantiation{AscrunTemplateKey(table.declared, row), {}});
            for (size_t index = 0; index < row.size(); ++index) {
                const bool isType = table.declared[index].kind == TemplateParameter::TYPE;
                each.arguments.push_back(isType ? NameOf(static_cast<ge::DataType>(row[index]))
                                                : std::to_string(row[index]));
            }
        }
    }
    return all;
}

} // namespace ascrun::op
