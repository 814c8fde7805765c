#include "proxy/table.h"

#include "base/status.h"
#include "gpu/devices.h"

#include <stdlib.h>

#define ENTRIES COMM_DETAIL_TABLE_ENTRIES
/* Beyond this, searches grow long. */
#define MOST_TAKEN (ENTRIES / 4 * 3)
/* The start of an entry that has gone, but that searches must step over. */
#define VACATED 1
/* So that at most 17 ranges share a granule, and none has more than 65 fine cells. */
#define FINE_BELOW_BYTES MIB

comm_status_t cm_table_open(struct table *table, int device, struct communication_entry *on_gpu,
                            bool is_plain) {
    *table = (struct table){device, on_gpu, calloc(ENTRIES, sizeof *on_gpu), 0, is_plain};
    return table->copy != NULL ? COMM_OK
                               : EXPLAIN(COMM_ERR_MEMORY, "no memory for a GPU's table of regions");
}

void cm_table_close(struct table *table) {
    free(table->copy);
    table->copy = NULL;
}

static unsigned cell_bits(const struct table *table, uint64_t bytes) {
    return table->is_plain && bytes < FINE_BELOW_BYTES ? COMM_DETAIL_FINE_CELL_BITS
                                                       : COMM_DETAIL_GRANULE_BITS;
}

static size_t after(size_t index) {
    return (index + 1) % ENTRIES;
}

static comm_status_t write_entry(struct table *table, size_t index,
                                 struct communication_entry entry) {
    table->taken += (size_t)(entry.start != 0) - (table->copy[index].start != 0);
    table->copy[index] = entry;
    return cm_gpu_write(table->device, &table->on_gpu[index], &entry, sizeof entry);
}

comm_status_t cm_table_add(struct table *table, uint64_t start, uint64_t size, uint64_t target) {
    const uint64_t bytes = size & COMM_DETAIL_SIZE_MASK;
    const unsigned bits = cell_bits(table, bytes);
    const uint64_t last = (start + bytes) >> bits;
    if (table->taken + (last - (start >> bits)) >= MOST_TAKEN) {
        return EXPLAIN(COMM_ERR_MEMORY, "GPU %d's table of %zu ranges is full", table->device,
                       (size_t)MOST_TAKEN);
    }
    comm_status_t status = COMM_OK;
    for (uint64_t cell = start >> bits; cell <= last && status == COMM_OK; cell++) {
        size_t index = communication_entry_index(cell);
        while (table->copy[index].start > VACATED) {
            index = after(index);
        }
        status =
            write_entry(table, index, (struct communication_entry){start, size, start, target});
    }
    if (status != COMM_OK) {
        KEEPING_REASON(cm_table_remove(table, start, bytes, target));
    }
    return status;
}

/* No search needs a vacated entry that an empty one follows. If a write fails, so do kernels. */
static void vacate(struct table *table, size_t index) {
    if (table->copy[after(index)].start != 0) {
        write_entry(table, index, (struct communication_entry){.start = VACATED});
        return;
    }
    do {
        write_entry(table, index, (struct communication_entry){0});
        index = (index + ENTRIES - 1) % ENTRIES;
    } while (table->copy[index].start == VACATED);
}

void cm_table_remove(struct table *table, uint64_t start, uint64_t bytes, uint64_t target) {
    const unsigned bits = cell_bits(table, bytes);
    for (uint64_t cell = start >> bits; cell <= (start + bytes) >> bits; cell++) {
        for (size_t i = communication_entry_index(cell); table->copy[i].start != 0; i = after(i)) {
            if (table->copy[i].start == start && table->copy[i].target == target) {
                vacate(table, i);
            }
        }
    }
}
