// Which chip the program runs on, and the platform query.
#include <strings.h>

#include <atomic>
#include <map>
#include <mutex>

#include "core.h"
#include "tiling/platform/platform_ascendc.h"

namespace ascrun {
namespace {

const Chip CHIPS[] = {
#include "chip_table.inc"
};

constexpr uint32_t MAX_UB_BYTES = 1U << 30;

int compiledArch = 0;
int linkedArch = 0;
std::atomic<platform_ascendc::PlatformAscendC*> namedPlatform = nullptr;

bool ChipFromEnvironment(Chip& chip)
{
    const char* text = std::getenv("ASCRUN_CHIP");
    if (text == nullptr || *text == '\0') {
        return false;
    }
    static char soc[64];
    int length = 0;
    std::sscanf(text, "%63[^,],dav-%9d,%*[^,],%9u,%9u,%10u,%9u%n", soc, &chip.arch, &chip.cubeCores, &chip.vectorCores,
                &chip.ubBytes, &chip.ubReserved, &length);
    if (length == 0 || text[length] != '\0' || chip.ubBytes > MAX_UB_BYTES || chip.ubReserved >= chip.ubBytes ||
        static_cast<int32_t>(chip.cubeCores | chip.vectorCores) < 0) {
        Fault(NO_SITE, "ASCRUN_CHIP=%s is not soc,arch,compute_unit,cube_cores,vector_cores,ub_bytes,ub_reserved",
              text);
    }
    chip.soc = soc;
    return true;
}

// The table's row for a SoC, or else for the default SoC of its arch.
const Chip* RowOf(const char* soc, int arch)
{
    const Chip* row = nullptr;
    for (const Chip& chip : CHIPS) {
        if (chip.arch == arch && (strcasecmp(soc, chip.soc) == 0 || (chip.isDefault && row == nullptr))) {
            row = &chip;
        }
    }
    return row;
}

Chip ChooseChip()
{
    const int arch = compiledArch != 0 ? compiledArch : linkedArch;
    Chip named = {};
    const bool isNamed = ChipFromEnvironment(named) && (arch == 0 || named.arch == arch);
    const Chip* row = isNamed ? RowOf(named.soc, named.arch) : RowOf("", arch != 0 ? arch : CHIPS[0].arch);
    if (row == nullptr) {
        Fault(NO_SITE, "the chip table has no default SoC for dav-%d", isNamed ? named.arch : arch);
    }
    named.hasSplitCores = row->hasSplitCores;
    named.libraryWorkspaceBytes = row->libraryWorkspaceBytes;
    named.memoryBytes = row->memoryBytes;
    return isNamed ? named : *row;
}

} // namespace

const Chip& CurrentChip()
{
    static const Chip chip = ChooseChip();
    // A library with kernels can be loaded after the device was opened.
    if (compiledArch != 0 && compiledArch != chip.arch) {
        Fault(NO_SITE, "kernels built for dav-%d were loaded, but the device is %s (dav-%d)", compiledArch, chip.soc,
              chip.arch);
    }
    return chip;
}

uint32_t UsableUbBytes() { return CurrentChip().ubBytes - CurrentChip().ubReserved; }

void WarnIfNoSocIsNamed(Site site)
{
    if (namedPlatform == nullptr) {
        Warn(site, "this needs the platform, which CANN's cpu mode cannot find without an NPU; first call "
                   "PlatformAscendCManager::GetInstance with a SoC's name");
    }
}

} // namespace ascrun

void AscrunCompiledArch(int arch)
{
    if (ascrun::compiledArch != 0 && ascrun::compiledArch != arch) {
        ascrun::Fault(ascrun::NO_SITE, "the program mixes code built for dav-%d and for dav-%d", ascrun::compiledArch,
                      arch);
    }
    ascrun::compiledArch = arch;
}

void AscrunDefaultArch(int arch) { ascrun::linkedArch = arch; }

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const { return chip_->cubeCores; }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return chip_->VectorKernelCores(); }
uint32_t PlatformAscendC::GetCoreNumVector() const { return chip_->arch == 2002 ? chip_->vectorCores : 0; }
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return chip_->libraryWorkspaceBytes; }
NpuArch PlatformAscendC::GetCurNpuArch() const { return static_cast<NpuArch>(chip_->arch); }

SocVersion PlatformAscendC::GetSocVersion() const
{
    switch (GetCurNpuArch()) {
        case NpuArch::DAV_2002: return SocVersion::ASCEND310P;
        case NpuArch::DAV_3002: return SocVersion::ASCEND310B;
        case NpuArch::DAV_3510: return SocVersion::ASCEND950;
        default: return SocVersion::ASCEND910B;
    }
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const
{
    const uint32_t perBlock = cubes != 0 && vectors >= cubes ? vectors / cubes : 1;
    const uint32_t blocks = (slices + perBlock - 1) / perBlock;
    return perBlock == 2 && blocks > cubes ? 0 : blocks;
}

void PlatformAscendC::GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const
{
    if (memory == CoreMemType::UB) {
        bytes = chip_->ubBytes - chip_->ubReserved - chip_->ubSetAside;
    } else if (memory < CoreMemType::RESERVED) {
        bytes = chip_->memoryBytes[static_cast<int>(memory)] - (memory == CoreMemType::L1 ? chip_->ubReserved : 0);
    }
}

// Deployed packages know this object as one pointer, so the reservation goes into a copy of the chip.
void PlatformAscendC::ReserveLocalMemory(ReservedSize size)
{
    static std::mutex mutex;
    static auto& copies = *new std::map<std::pair<const char*, ReservedSize>, ascrun::Chip>;
    const std::lock_guard<std::mutex> lock(mutex);
    ascrun::Chip& copy = copies.try_emplace({chip_->soc, size}, *chip_).first->second;
    copy.ubSetAside = 8192U << static_cast<int>(size);
    chip_ = &copy;
}

PlatformAscendC* PlatformAscendCManager::Find(const char* soc)
{
    static PlatformAscendC device(ascrun::CurrentChip());
    if (soc == nullptr) {
        return ascrun::namedPlatform != nullptr ? ascrun::namedPlatform.load() : &device;
    }
    if (strcasecmp(soc, ascrun::CurrentChip().soc) == 0) {
        return ascrun::namedPlatform = &device;
    }
    static auto& platforms = *new std::vector<PlatformAscendC>(std::begin(ascrun::CHIPS), std::end(ascrun::CHIPS));
    for (size_t index = 0; index < platforms.size(); ++index) {
        if (strcasecmp(soc, ascrun::CHIPS[index].soc) == 0) {
            return ascrun::namedPlatform = &platforms[index];
        }
    }
    ascrun::Warn(ascrun::NO_SITE, "GetInstance: the chip table has no SoC of a served arch named %s", soc);
    return nullptr;
}

// Deployed packages call GetInstance() and GetInstance(soc) by these symbols. The header's take a site as well.
PlatformAscendC* NamedInstance(const char* soc) asm("_ZN16platform_ascendc22PlatformAscendCManager11GetInstanceEPKc");
PlatformAscendC* UnnamedInstance() asm("_ZN16platform_ascendc22PlatformAscendCManager11GetInstanceEv");

PlatformAscendC* NamedInstance(const char* soc) { return PlatformAscendCManager::GetInstance(soc); }
PlatformAscendC* UnnamedInstance() { return NamedInstance(nullptr); }

} // namespace platform_ascendc
