#pragma once

#include <string>

#include "ascrun/op/template_arguments.h"

namespace ascrun::op {

// An argument is a number, or the name of a ge::DataType.
struct Instantiation {
    uint64_t key;
    std::vector<std::string> arguments;
};

std::vector<Instantiation> Instantiations(const TemplateTable& table);

} // namespace ascrun::op
