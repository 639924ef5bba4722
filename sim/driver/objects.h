// The things that a program makes, and the handles by which it knows them.
#pragma once

#include "sim/base/address_table.h"
#include "sim/base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Driver Driver;
typedef struct Context Context;
typedef struct Object Object;

// A slot's number and how often the slot has been used, so a stale handle finds nothing. No handle
// is a valid address.
typedef void *Handle;

typedef void (*Destructor)(Driver *driver, Object *object);

// Each kind of object has one of these, whose address tells it from the others.
typedef struct {
    size_t bytes;
    Destructor destroy; // frees what the object owns; may be NULL
} ObjectType;

// The first member of every object. The program has one reference while the object is open, and
// only then does its handle work. Graphs and queued work have others, so what they need outlives
// the program's call to destroy it.
struct Object {
    const ObjectType *type;
    Handle handle;
    Context *context; // which closes it when it ends; may be NULL
    uint64_t references;
    bool is_open;
};

typedef struct {
    Object *object; // NULL if the slot is free
    uint32_t generation;
} ObjectSlot;

typedef struct {
    ARRAY(ObjectSlot) slots;
    ARRAY(uint32_t) free_slots;
} ObjectTable;

// Zeroed, and open.
void *object_create(Driver *driver, const ObjectType *type, Context *context)
    __attribute__((returns_nonnull));
// NULL unless the handle is that of an open object of the type.
void *object_find(const Driver *driver, const ObjectType *type, const void *handle);

// NULL for a value that does not have the form of a handle.
Handle handle_or_null(Handle value);

// These three take NULL.
void *object_retain(void *object);
void object_release(Driver *driver, void *object);
// Gives up the program's reference. False if it had none.
bool object_close(Driver *driver, void *object);

void close_objects_of(Driver *driver, const Context *context);

static inline uint64_t address_of(const void *pointer) {
    return (uint64_t)(uintptr_t)pointer;
}
