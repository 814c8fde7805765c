#include "modules.h"

#include <link.h>

namespace emulator {
namespace {

struct search {
    uint32_t type;
    uintptr_t address;
    span found;
};

int look_in(dl_phdr_info *module, size_t, void *argument) {
    search &wanted = *static_cast<search *>(argument);
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const auto &header = module->dlpi_phdr[i];
        const uintptr_t first = header.p_type == PT_TLS
                                    ? reinterpret_cast<uintptr_t>(module->dlpi_tls_data)
                                    : module->dlpi_addr + header.p_vaddr;
        const span segment = {first, first + header.p_memsz};
        if (header.p_type == wanted.type && first != 0 && segment.holds(wanted.address)) {
            wanted.found = segment;
            return 1;
        }
    }
    return 0;
}

span find(uint32_t type, uintptr_t address) {
    search wanted = {type, address, {}};
    dl_iterate_phdr(look_in, &wanted);
    return wanted.found;
}

} // namespace

span segment_around(uintptr_t address) {
    return find(PT_LOAD, address);
}

span thread_storage_around(uintptr_t address) {
    return find(PT_TLS, address);
}

} // namespace emulator
