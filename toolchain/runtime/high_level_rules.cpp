// The rules of the high-level calls: the archs that have each, which operands may overlap, its scratch space and its
// shapes. The temporary-size functions and the checks in a kernel both come from this table.
#include <map>
#include <string_view>

#include "basic_api/kernel_operator_sys_var_intf.h"
#include "basic_api/kernel_tpipe.h"
#include "scratch_sizes.h"
#include "shape_rules.h"
#include "tiling/platform/platform_ascendc.h"

namespace ascrun::high_level {

using Archs = uint32_t;

constexpr Archs Of(int arch) { return arch == 2002 ? 1 : arch == 3002 ? 2 : arch == 3510 ? 4 : 8; }

constexpr Archs ALL = 15;
constexpr Archs NOT_310B = ALL & ~Of(3002);
constexpr Archs NOT_310 = NOT_310B & ~Of(2002);
constexpr Archs ONLY_950 = Of(3510);

// Operands that may share memory must start at one address. Results never share it with each other.
enum Sharing {
    APART,
    // dst may be the main source: always, or with isReuseSource.
    IN_PLACE,
    IF_REUSED,
    // Any result may be any source.
    ANY_SOURCE,
    // The operands are apart, but the scratch space may be one of them.
    SCRATCH_ONLY,
};

struct Rules {
    const char* name;
    Archs archs;
    Sharing sharing;
    // Null for a call that takes no scratch space.
    scratch::Sizer sizer;
    shape::Rule shape = shape::Any;
    // dav-3510 computes most calls in registers, whatever the host's function says.
    bool usesScratchOn3510 = false;
};

using scratch::AtLeast, scratch::Copies, scratch::Nothing;

constexpr Rules TABLE[] = {
    {"Acos", NOT_310B, APART, Copies<6, 2>},
    {"Acosh", NOT_310B, APART, scratch::Acosh},
    {"Asin", NOT_310B, APART, Copies<6, 2>},
    {"Asinh", NOT_310B, APART, Copies<3, 3>},
    {"Atan", NOT_310B, APART, Copies<12, 5>},
    {"Atanh", NOT_310B, APART, Copies<4, 1>},
    {"Cos", NOT_310B, APART, Copies<8, 3, 2>},
    {"Cosh", NOT_310B, APART, Copies<6, 2>},
    {"Sin", NOT_310B, APART, Copies<8, 3, 2>},
    {"Sinh", NOT_310B, APART, Copies<4, 1>},
    {"Tan", NOT_310B, APART, Copies<10, 4>},
    {"Tanh", NOT_310B, APART, Copies<4, 1>},
    {"Erf", NOT_310B, SCRATCH_ONLY, Copies<8, 3>},
    {"Erfc", NOT_310B, APART, Copies<16, 7>},
    {"Lgamma", NOT_310B, APART, scratch::Lgamma, shape::Any, true},
    {"Exp", NOT_310B, APART, scratch::Exp},
    {"Log", NOT_310B, APART, nullptr},
    {"Log2", NOT_310B, SCRATCH_ONLY, scratch::Log2},
    {"Log10", NOT_310B, APART, nullptr},
    {"Power", NOT_310B, APART, scratch::Power},
    {"Fmod", NOT_310B, APART, Copies<8, 1>, shape::EqualSources},
    {"Axpy", NOT_310B, APART, Copies<4, 0>},
    {"Hypot", ONLY_950, APART, Nothing},
    {"Fma", ONLY_950, APART, Nothing},

    {"Ceil", NOT_310B, APART, Copies<2, 1>},
    {"Floor", ALL, APART, Copies<2, 0>},
    {"Round", NOT_310B, IN_PLACE, scratch::Round},
    {"Trunc", NOT_310B, IN_PLACE, Copies<2, 1>},
    {"Frac", NOT_310B, SCRATCH_ONLY, Copies<4, 0>},
    {"Sign", NOT_310B, APART, Copies<3, 3>},
    {"ClampMax", NOT_310B, APART, scratch::Clamp},
    {"ClampMin", NOT_310B, APART, scratch::Clamp},
    {"Clamp", ONLY_950, APART, nullptr},
    {"Rint", ONLY_950, APART, Nothing},

    {"Xor", ALL, APART, Copies<1, 1>, shape::EqualWithoutCount},
    {"BitwiseAnd", ONLY_950, APART, nullptr},
    {"BitwiseOr", ONLY_950, APART, nullptr},
    {"BitwiseXor", ONLY_950, APART, nullptr},
    {"BitwiseNot", ONLY_950, APART, nullptr},
    {"LogicalAnd", ONLY_950, APART, nullptr},
    {"LogicalOr", ONLY_950, APART, nullptr},
    {"LogicalXor", ONLY_950, APART, nullptr},
    {"LogicalNot", ONLY_950, APART, nullptr},
    {"IsNan", ONLY_950, APART, Nothing},
    {"IsInf", ONLY_950, APART, Nothing},
    {"IsFinite", ONLY_950, APART, nullptr},
    {"Where", ONLY_950, APART, nullptr},

    {"Sigmoid", NOT_310B, APART, Copies<1, 1>},
    {"Silu", NOT_310B, APART, nullptr},
    {"Swish", NOT_310B, APART, nullptr},
    {"Gelu", NOT_310B, IN_PLACE, AtLeast<768, 12>},
    {"FasterGelu", NOT_310B, IN_PLACE, AtLeast<768, 12>, shape::FasterGelu},
    {"GeGLU", NOT_310B, APART, Copies<4, 0>, shape::EqualSources},
    {"SwiGLU", NOT_310B, APART, Copies<6, 0>, shape::SwiGLU},
    {"SoftMax", ALL, IN_PLACE, scratch::SoftMax, shape::SoftMax, true},
    {"LogSoftMax", NOT_310B, APART, scratch::SoftMax, shape::Blocks, true},
    {"SoftmaxFlashV2", ALL, ANY_SOURCE, scratch::SoftmaxFlash, shape::SoftMax, true},
    {"SoftmaxGrad", ALL, ANY_SOURCE, scratch::SoftmaxGrad, shape::SoftmaxGrad, true},
    {"SoftmaxGradFront", ALL, ANY_SOURCE, scratch::SoftmaxGrad, shape::SoftmaxGradFront, true},
    {"AdjustSoftMaxRes", NOT_310B, APART, nullptr, shape::AdjustSoftMaxRes},

    {"LayerNorm", NOT_310B, IN_PLACE, scratch::LayerNorm, shape::LayerNorm},
    {"LayerNorm with rstd", NOT_310B, APART, scratch::LayerNormWithRstd, shape::WithRstd, true},
    {"Normalize", NOT_310B, APART, scratch::Normalize, shape::Normalize},
    {"RmsNorm", NOT_310B, IN_PLACE, scratch::RmsNorm, shape::RmsNorm},
    {"DeepNorm", NOT_310B, IF_REUSED, scratch::LayerNorm, shape::DeepNorm},
    {"LayerNormGrad", NOT_310B, ANY_SOURCE, scratch::LayerNormGrad, shape::LayerNormGrad, true},
    {"LayerNormGradBeta", NOT_310B, ANY_SOURCE, scratch::LayerNormGradBeta, shape::LayerNormGradBeta},

    {"Quantize", ONLY_950, APART, AtLeast<512, 2, BLOCK_BYTES>, shape::RowsOfBytes},
    {"Dequantize", ONLY_950, APART, scratch::Dequantize, shape::SourceRows},
    {"AntiQuantize", ONLY_950, APART, Nothing, shape::RowsOfBytes},
    {"AscendQuant", NOT_310B, IN_PLACE, AtLeast<512, 2, BLOCK_BYTES>, shape::AscendQuant},
    {"AscendDequant", NOT_310B, APART, scratch::Dequantize, shape::AscendDequant},
    {"AscendAntiQuant", NOT_310B, APART, scratch::AntiQuant, shape::AscendAntiQuant},

    {"ReduceMax", NOT_310, APART, scratch::ReduceExtreme, shape::Reduce},
    {"ReduceMin", NOT_310, APART, scratch::ReduceExtreme, shape::Reduce},
    {"ReduceSum", NOT_310, APART, scratch::ReduceSum, shape::Reduce},
    {"ReduceMean", NOT_310, APART, scratch::ReduceSum, shape::Reduce},
    {"Sum", NOT_310B, APART, scratch::Sum, shape::Blocks},
    {"Mean", NOT_310B, APART, scratch::Mean, shape::Mean},
    {"CumSum", NOT_310B, IN_PLACE, scratch::CumSum, shape::Blocks},
    {"TopK", NOT_310B, APART, scratch::TopK, shape::TopK, true},
    {"DropOut", NOT_310B, IN_PLACE, AtLeast<512, 8>, shape::DropOut},
    {"Select", NOT_310B, IN_PLACE, scratch::Select, shape::Select},
    {"Broadcast", NOT_310B, APART, scratch::Broadcast, shape::Broadcast},
    {"Arange", NOT_310B, APART, nullptr, shape::Arange},
};

const Rules& RulesOf(const char* name)
{
    // Never destroyed, since other threads may still run kernels at exit.
    static const auto& byName = *[] {
        auto* all = new std::map<std::string_view, const Rules*>;
        for (const Rules& rules : TABLE) {
            all->emplace(rules.name, &rules);
        }
        return all;
    }();
    return *byName.at(name);
}

// The bytes of the UB that an operand spans.
Range SpanOf(const Use& use)
{
    return {use.place.address, use.place.address + (use.place.IsSet() ? use.needed * SizeOf(use.type) : 0)};
}

bool Overlap(const Range& one, const Range& other)
{
    return std::max(one.begin, other.begin) < std::min(one.end, other.end);
}

void CheckOperands(const Rules& rules, const Workload& work, std::initializer_list<Use> uses, Site site)
{
    const bool mayBeInPlace =
        rules.sharing == IN_PLACE || (rules.sharing == IF_REUSED && work.Has(Workload::REUSES_SOURCE));
    for (const Use& use : uses) {
        if (use.place.IsSet() && use.needed > use.size) {
            Fault(site, "%s: %s is out of bounds: the call takes %ld elements of a tensor of %ld", rules.name, use.role,
                  use.needed, use.size);
        }
        for (const Use* earlier = uses.begin(); earlier != &use; ++earlier) {
            // CANN compares addresses, even for a call with nothing to do.
            const bool isEmptyInPlace =
                work.Count() == 0 && use.place.IsSet() && use.place.address == earlier->place.address;
            if (!(use.isResult || earlier->isResult) || !(isEmptyInPlace || Overlap(SpanOf(use), SpanOf(*earlier)))) {
                continue;
            }
            const bool mayShare = use.isResult != earlier->isResult &&
                                  (rules.sharing == ANY_SOURCE || (mayBeInPlace && &use == uses.begin() + 1));
            if (!mayShare || use.place.address != earlier->place.address) {
                Fault(site, "%s: %s and %s overlap%s, which this call does not allow", rules.name, earlier->role,
                      use.role, mayShare ? " in part" : "");
            }
        }
    }
}

// At the UB's end, for messages between cores.
constexpr int64_t MESSAGE_BYTES = 128;

void CheckScratch(const Rules& rules, const Workload& work, std::initializer_list<Use> uses, const Temporary& given,
                  const Core& core, Site site)
{
    const int arch = core.chip.arch;
    const bool isUsed = arch != 3510 || rules.usesScratchOn3510;
    const ScratchSizes sizes = isUsed ? rules.sizer(work, arch) : ScratchSizes();
    const Local place = given.isGiven ? given.place : UnusedUb(site);
    const bool hasReserve =
        !given.isGiven && core.chip.ubReserved != 0 && place.address + MESSAGE_BYTES < core.chip.ubBytes;
    // CANN refuses an empty buffer even where it has no use for one. The UB's reserve serves as one.
    const int64_t least = std::max<int64_t>(sizes.least, isUsed && !hasReserve ? BLOCK_BYTES : 0);
    const int64_t bytes = given.isGiven ? given.bytes : place.end - place.address;
    if (bytes < least && given.isGiven) {
        Fault(site, "%s: sharedTmpBuffer has %ld bytes, and the call needs at least %ld; its temporary-size function "
                    "gives the figure", rules.name, bytes, least);
    }
    // A function of each element works in as many rounds as it must. One that needs a single copy of its source gets by
    // on the part of the reserve that CANN hands out too, and tutorials of the vendor fill the UB and rely on that.
    const bool fitsReserve = arch == 2201 && hasReserve && least == REPEAT_BYTES && rules.shape == shape::Any;
    if (bytes < least && fitsReserve) {
        Warn(site, "%s takes its scratch space from what TPipe has left, which is %ld bytes; CANN asks for %ld",
             rules.name, bytes, least);
    } else if (bytes < least) {
        Fault(site, "UB overflow: %s takes at least %ld bytes of scratch space from what TPipe has left, which is %ld",
              rules.name, least, bytes);
    }
    if (rules.sharing == SCRATCH_ONLY || (!given.isGiven && core.pipe == nullptr)) {
        return;
    }
    const int64_t spanned = given.isGiven ? std::min(bytes, std::max<int64_t>(sizes.most, BLOCK_BYTES)) : sizes.least;
    for (const Use& use : uses) {
        if (Overlap(SpanOf(use), {place.address, place.address + spanned})) {
            Fault(site, "%s: %s and %s overlap, which this call does not allow", rules.name,
                  given.isGiven ? "sharedTmpBuffer" : "the scratch space after TPipe's buffers", use.role);
        }
    }
}

} // namespace ascrun::high_level

namespace ascrun {

ScratchSizes ScratchOf(const char* call, const Workload& work, int arch)
{
    const scratch::Sizer sizer = high_level::RulesOf(call).sizer;
    if (arch == 0) {
        arch = static_cast<int>(platform_ascendc::PlatformAscendCManager::GetInstance()->GetCurNpuArch());
    }
    return sizer == nullptr ? ScratchSizes() : sizer(work, arch);
}

void CheckRules(const char* call, const Workload& work, std::initializer_list<Use> uses, const Temporary& scratch,
                Site site)
{
    const Core& core = RequireCore(call, site);
    const high_level::Rules& rules = high_level::RulesOf(call);
    if ((rules.archs & high_level::Of(core.chip.arch)) == 0) {
        Fault(site, "%s does not exist on dav-%d (%s)", call, core.chip.arch, core.chip.soc);
    }
    rules.shape({call, work, uses.begin(), scratch, core.chip.arch, site});
    high_level::CheckOperands(rules, work, uses, site);
    if (rules.sizer != nullptr) {
        high_level::CheckScratch(rules, work, uses, scratch, core, site);
    }
    // CANN builds these calls from vector instructions, and leaves the mask reset.
    if (core.chip.arch != 3510) {
        SetMaskMode(false, site);
        SetMaskWords(~uint64_t{0}, ~uint64_t{0}, site);
    }
}

} // namespace ascrun
