// What CANN demands of a Matmul: its types on each arch, tiles that fit the cube unit, and the 310P's workspace.
#include "adv_api/matmul/matmul.h"
#include "adv_api/matmul/matmul_tiling.h"
#include "numbers.h"

namespace ascrun::matmul_rules {

using platform_ascendc::CoreMemType;
using namespace types;

struct Types {
    int arch;
    Set source;
    Set bias;
    Set result;
};

constexpr Set ANY_REAL = REALS | BF16;

// Integers go into other types only by quantisation, which is not implemented.
constexpr Types TYPES[] = {
    {2002, F16, F32, REALS},
    {3002, REALS, REALS, ANY_REAL},
    {3002, BF16, F32, ANY_REAL},
    {2201, ANY_REAL, REALS, ANY_REAL},
    {3510, ANY_REAL, ANY_REAL, ANY_REAL},
    {0, I8, I32, I32 | I8 | F16 | BF16},
};

// The memory of the cube unit that a tile is too large for, or null.
const char* Overflowed(const TCubeTiling& tiling, int64_t elementBytes, const platform_ascendc::PlatformAscendC& chip)
{
    const auto exceeds = [&](CoreMemType memory, int64_t bytes) {
        uint64_t room = 0;
        chip.GetCoreMemSize(memory, room);
        return bytes > static_cast<int64_t>(room);
    };
    const int64_t line = tiling.baseK * elementBytes * (tiling.dbL0A == 2 && tiling.dbL0B == 2 ? 2 : 1);
    const int64_t sums = int64_t{tiling.baseM} * tiling.baseN * 4 * (tiling.dbL0C == 2 ? 2 : 1);
    return exceeds(CoreMemType::L0_A, tiling.baseM * line)   ? "L0A"
           : exceeds(CoreMemType::L0_B, tiling.baseN * line) ? "L0B"
           : exceeds(CoreMemType::L0_C, sums)                ? "L0C"
                                                             : nullptr;
}

void CheckTypes(const char* name, const Product& product, Type cType, int arch, Site site)
{
    const bool isListed = std::any_of(std::begin(TYPES), std::end(TYPES), [&](const Types& row) {
        return (row.arch == 0 || row.arch == arch) && (row.source & Of(product.a.type)) != 0 &&
               (!product.hasBias || (row.bias & Of(product.bias.type)) != 0) && (row.result & Of(cType)) != 0;
    });
    // A real matrix into integers is quantised too, and Product names that as needing CANN.
    if (!isListed && cType != Type::I8) {
        Fault(site, "%s: Matmul does not support %s%s%s into %s on dav-%d", name, NameOf(product.a.type),
              product.hasBias ? " with a bias of " : "", product.hasBias ? NameOf(product.bias.type) : "",
              NameOf(cType), arch);
    }
    if (arch == 2002 && product.a.type == Type::I8 && product.a.isTransposed) {
        Fault(site, "%s: dav-2002 cannot transpose an A of int8_t", name);
    }
}

} // namespace ascrun::matmul_rules

namespace ascrun {

void CheckProduct(const char* name, const Product& product, Type cType, bool isCInGm, const Temporary& workspace,
                  Site site)
{
    const Chip& chip = RequireCore(name, site).chip;
    const TCubeTiling& tiling = product.tiling;
    matmul_rules::CheckTypes(name, product, cType, chip.arch, site);
    const platform_ascendc::PlatformAscendC platform(chip);
    if (const char* memory = matmul_rules::Overflowed(tiling, SizeOf(product.a.type), platform)) {
        Fault(site, "%s: a tile of %d x %d x %d does not fit in %s", name, tiling.baseM, tiling.baseN, tiling.baseK,
              memory);
    }
    if (tiling.baseM > 0 && std::min({tiling.baseK, tiling.depthA1, tiling.depthB1, tiling.stepM, tiling.stepN}) <= 0) {
        Fault(site, "%s: baseK, depthA1, depthB1, stepM and stepN of the tiling must be positive", name);
    }
    // The 310P brings the bias, and a result that goes to GM, through the UB.
    const int64_t needed = (product.hasBias ? int64_t{tiling.baseN} * SizeOf(product.bias.type) : 0) +
                           (isCInGm ? int64_t{tiling.baseM} * tiling.baseN * SizeOf(cType) : 0);
    if (chip.arch == 2002 && workspace.bytes < needed) {
        Fault(site, "%s: on dav-2002 this Matmul needs SetLocalWorkspace with at least %ld bytes, and has %ld", name,
              needed, workspace.bytes);
    }
}

void CheckLocalWorkspace(Site site)
{
    if (RequireCore("SetLocalWorkspace", site).chip.arch == 3002) {
        Fault(site, "SetLocalWorkspace does not exist on dav-3002");
    }
}

} // namespace ascrun

// CANN also finds no tiling for a fixed tile that is larger than the matrix, or for a bias longer than its table.
bool matmul_tiling::MatmulApiTiling::FitsTheCube() const
{
    const platform_ascendc::PlatformAscendC& chip = *platform_ascendc::PlatformAscendCManager::GetInstance();
    const bool hasBiasTable = chip.GetCurNpuArch() == NpuArch::DAV_2201 || chip.GetCurNpuArch() == NpuArch::DAV_3002;
    const auto isWithin = [](int32_t side, int32_t length) { return side - 16 < length; };
    return isWithin(base_.m, chosen_.singleCoreM) && isWithin(base_.n, chosen_.singleCoreN) &&
           !(hasBias_ && hasBiasTable && chosen_.baseN > 256) &&
           ascrun::matmul_rules::Overflowed(chosen_, elementBytes_, chip) == nullptr;
}
