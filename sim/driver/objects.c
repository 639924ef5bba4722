#include "sim/driver/driver.h"

// A handle is aligned as a pointer would be, since programs keep flags in its low bits.
enum { SLOT_SHIFT = 4, GENERATION_SHIFT = 32, FIELD_BITS = 28, HANDLE_BIT = 60 };

static uint32_t slot_of(const void *handle) {
    return (uint32_t)(address_of(handle) >> SLOT_SHIFT & low_bits(FIELD_BITS));
}

void *object_create(Driver *driver, const ObjectType *type, Context *context) {
    ObjectTable *table = &driver->objects;
    if (!table->free_slots.count) {
        ARRAY_PUSH(&table->free_slots, (uint32_t)table->slots.count);
        ARRAY_PUSH(&table->slots, (ObjectSlot){0});
    }
    uint64_t number = table->free_slots.items[--table->free_slots.count];
    ObjectSlot *slot = &table->slots.items[number];
    uint64_t generation = ++slot->generation & low_bits(FIELD_BITS);
    Handle handle =
        host_pointer(bit(HANDLE_BIT) | generation << GENERATION_SHIFT | number << SLOT_SHIFT);
    slot->object = allocate(1, type->bytes);
    *slot->object = (Object){type, handle, context, 1, true};
    return slot->object;
}

void *object_find(const Driver *driver, const ObjectType *type, const void *handle) {
    const ObjectTable *table = &driver->objects;
    uint32_t number = slot_of(handle);
    Object *object = number < table->slots.count ? table->slots.items[number].object : NULL;
    return object && object->handle == handle && object->type == type && object->is_open ? object
                                                                                         : NULL;
}

Handle handle_or_null(Handle value) {
    return address_of(value) >> HANDLE_BIT == 1 ? value : NULL;
}

void *object_retain(void *object) {
    if (object)
        ((Object *)object)->references++;
    return object;
}

void object_release(Driver *driver, void *object) {
    Object *base = object;
    if (!base || --base->references)
        return;
    driver->objects.slots.items[slot_of(base->handle)].object = NULL;
    ARRAY_PUSH(&driver->objects.free_slots, slot_of(base->handle));
    if (base->type->destroy)
        base->type->destroy(driver, base);
    free(base);
}

bool object_close(Driver *driver, void *object) {
    Object *base = object;
    if (!base || !base->is_open)
        return false;
    base->is_open = false;
    object_release(driver, base);
    return true;
}

void close_objects_of(Driver *driver, const Context *context) {
    for (size_t i = 0; i < driver->objects.slots.count; i++) {
        Object *object = driver->objects.slots.items[i].object;
        if (object && object->context == context) {
            object->context = NULL;
            object_close(driver, object);
        }
    }
}
