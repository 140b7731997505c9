#include "rc_store.h"

#include <stddef.h>

#include "rc_crc.h"

static uint32_t header_crc(const rc_slot_header *header) {
    return rc_crc32(0, header, offsetof(rc_slot_header, crc));
}

static const rc_slot_header *slot_at(const rc_store *store, uint32_t offset) {
    const void *start = store->storage + offset;
    return start;
}

const void *rc_store_content(const rc_slot_header *header) {
    return (const uint8_t *)header + RC_PAGE_BYTES;
}

static bool is_whole(const rc_slot_header *header, uint32_t slot_size) {
    return header->magic == RC_SLOT_MAGIC && header->version == RC_SLOT_VERSION &&
           header->crc == header_crc(header) && header->size <= slot_size - RC_PAGE_BYTES &&
           header->content_crc == rc_crc32(0, rc_store_content(header), header->size);
}

const rc_slot_header *rc_store_newest(const rc_store *store, uint32_t offset, uint32_t slot_size) {
    const rc_slot_header *first = slot_at(store, offset), *second = slot_at(store, offset + slot_size);
    bool second_is_newer = first->generation - second->generation > INT32_MAX; /* right across the wrap */
    const rc_slot_header *newer = second_is_newer ? second : first, *older = second_is_newer ? first : second;
    return is_whole(newer, slot_size) ? newer : is_whole(older, slot_size) ? older : NULL;
}

static void request(rc_store *store, rc_storage_action action, uint32_t offset, uint32_t size) {
    store->request.action = action;
    store->request.offset = store->slot + offset;
    store->request.size = size;
}

static void program(rc_store *store, uint32_t offset, const uint8_t *bytes, uint32_t size) {
    for (uint32_t i = 0; i < RC_PAGE_BYTES; i++) {
        store->request.page[i] = i < size ? bytes[i] : 0xffu;
    }
    request(store, RC_STORAGE_PROGRAM, offset, RC_PAGE_BYTES);
}

void rc_store_begin(rc_store *store, uint32_t offset, uint32_t slot_size, uint32_t size) {
    const rc_slot_header *newest = rc_store_newest(store, offset, slot_size);
    store->slot = newest == slot_at(store, offset) ? offset + slot_size : offset;
    store->slot_size = slot_size;
    store->header =
        (rc_slot_header){RC_SLOT_MAGIC, RC_SLOT_VERSION, newest ? newest->generation + 1 : 1, size, 0, 0};
    store->erased = store->written = 0;
    store->sealed = false;
    rc_store_advance(store);
}

uint32_t rc_store_next_page_size(const rc_store *store) {
    uint32_t left = store->header.size - store->written;
    return left < RC_PAGE_BYTES ? left : RC_PAGE_BYTES;
}

void rc_store_write_page(rc_store *store, const uint8_t *bytes) {
    uint32_t size = rc_store_next_page_size(store);
    program(store, RC_PAGE_BYTES + store->written, bytes, size);
    store->header.content_crc = rc_crc32(store->header.content_crc, bytes, size);
    store->written += size;
}

void rc_store_seal(rc_store *store) {
    store->header.crc = header_crc(&store->header);
    store->sealed = true;
    program(store, 0, (const uint8_t *)&store->header, sizeof store->header);
}

bool rc_store_copy_next(rc_store *store, const void *content) {
    if (rc_store_next_page_size(store) > 0) {
        rc_store_write_page(store, (const uint8_t *)content + store->written);
        return true;
    }
    /* The content may have changed between pages, and a mixture must never be sealed. */
    bool ready = !store->sealed && rc_store_draft(store) &&
                 rc_crc32(0, content, store->written) == store->header.content_crc;
    if (ready) {
        rc_store_seal(store);
    }
    return ready;
}

void rc_store_advance(rc_store *store) {
    if (store->erased < RC_PAGE_BYTES + store->header.size) {
        request(store, RC_STORAGE_ERASE, store->erased, RC_SECTOR_BYTES);
        store->erased += RC_SECTOR_BYTES;
    } else if (store->sealed && store->request.action == RC_STORAGE_PROGRAM) {
        request(store, RC_STORAGE_COMMIT, 0, store->slot_size);
    } else {
        store->request.action = RC_STORAGE_IDLE;
    }
}

const void *rc_store_draft(const rc_store *store) {
    const rc_slot_header *slot = slot_at(store, store->slot);
    bool intact = store->sealed
                      ? is_whole(slot, store->slot_size) && slot->crc == store->header.crc
                      : rc_crc32(0, rc_store_content(slot), store->written) == store->header.content_crc;
    return intact ? rc_store_content(slot) : NULL;
}
