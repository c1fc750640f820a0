"""The chips of the served archs, as the runtime library is compiled with them."""

from . import ARCHS, arch_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# In the order of CoreMemType. The UB's size stands in a field of its own.
_MEMORIES = ("l0_a", "l0_b", "l0_c", "l1", "l2", "ub", "hbm", "fb", "bt")


def as_initialisers(table: "dict[str, Any]") -> str:
    """A C++ initialiser of a `Chip` for each SoC."""
    shared = {soc: row for row in table["shared_memory"] for soc in row["socs"]}
    rows = []
    for chip in table["chips"]:
        if (arch := chip["arch"]) not in ARCHS:
            continue
        for soc in chip["socs"]:
            facts = {**table["cores"][arch], **shared.get(soc, {})}
            numbers = [arch_number(arch), chip["cube_cores"], chip["vector_cores"], chip["ub_bytes"]]
            numbers += [chip.get("ub_reserved", 0), int(soc == table["default_soc"][arch])]
            numbers += [int(facts["split"]), facts["library_workspace"]]
            memories = [facts.get(name, 0) for name in _MEMORIES]
            rows.append(f'{{"{soc}", {", ".join(map(str, numbers))}, {{{", ".join(map(str, memories))}}}}},\n')
    return "".join(rows)
