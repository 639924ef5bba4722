// Contexts, each thread's stack of them, and the device's limits.
#pragma once

#include "sim/driver/driver.h"

// It owns what was made while it was current. The primary context keeps its handle when it is
// reset, and is only inactive until it is next used. A green context is one that has some of the
// SMs, and leaves its memory and modules to the primary context.
struct Context {
    Object object;
    uint64_t id;
    unsigned flags, attachments;
    int cache_preference;
    bool is_active, is_green;
    SmSet sms;
    Handle default_stream; // if it has only some SMs, and so cannot use the legacy stream
};

extern const ObjectType context_type;

// A null handle stands for the current context.
Status context_find(Caller *caller, Handle handle, Context **context);
// A call of the runtime makes the primary context current in a thread that has none.
void context_imply(Caller *caller);
// The current context, or for a green one the primary context.
Status context_for_resources(Caller *caller, Context **context);
// NULL if there is none.
Handle context_current(const Caller *caller);

// `sms` is NULL for all of them. A context that is not green becomes current.
Status context_create(Caller *caller, Handle *handle, unsigned flags, const SmSet *sms,
                      bool is_green);
Status context_destroy(Caller *caller, Handle handle);
Status context_attach(Caller *caller, Handle *handle);
Status context_detach(Caller *caller, Handle handle);
Status context_push(Caller *caller, Handle handle);
Status context_pop(Caller *caller, Handle *handle);
Status context_set_current(Caller *caller, Handle handle);
Status context_set_flags(Context *context, unsigned flags);
Status context_synchronize(Caller *caller, Handle handle);

Context *primary_context(Driver *driver);
Status primary_retain(Caller *caller, Handle *handle);
Status primary_release(Caller *caller);
Status primary_reset(Caller *caller);
// Makes the primary context active and current.
Status primary_select(Caller *caller);

Status limit_set(Caller *caller, unsigned limit, size_t value);
Status limit_get(const Driver *driver, size_t *value, unsigned limit);

// Moves `count` SMs into a set of their own, from as few GPCs as it can.
SmSet take_sms(const Config *config, SmSet *from, uint64_t count);
