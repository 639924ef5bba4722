#include "sim/base/bytes.h"
#include "sim/base/text_maker.h"
#include "sim/base/thread_pool.h"

#include <semaphore.h>
#include <stdatomic.h>

enum { SLOTS = 8 };

typedef struct {
    TextPiece piece;
    Bytes text;
    Error error;
} Slot;

typedef struct {
    TextMaker maker;
    pthread_t thread;
    Slot slots[SLOTS];
    sem_t filled, empty;
    uint64_t taken;
    bool ended;
    atomic_bool closing;
} ReadAhead;

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
    }
}

static void *fill_slots(void *argument) {
    ReadAhead *ahead = argument;
    for (uint64_t made = 0;; made++) {
        await(&ahead->empty);
        if (ahead->closing)
            return NULL;
        Slot *slot = &ahead->slots[made % SLOTS];
        TextPiece piece = ahead->maker.next(ahead->maker.context, &slot->error);
        piece.length = failed(&slot->error) ? 0 : piece.length;
        slot->text.count = 0;
        if (piece.length)
            put_bytes(&slot->text, piece.text, piece.length);
        piece.text = (const char *)slot->text.items;
        slot->piece = piece;
        sem_post(&ahead->filled);
        if (!piece.length)
            return NULL;
    }
}

static TextPiece next_piece(void *context, Error *error) {
    ReadAhead *ahead = context;
    if (ahead->ended)
        return (TextPiece){.progress = 1};
    if (ahead->taken)
        sem_post(&ahead->empty);
    await(&ahead->filled);
    Slot *slot = &ahead->slots[ahead->taken++ % SLOTS];
    if (failed(&slot->error))
        error_set(error, NOWHERE, "%s", text_string(&slot->error.message));
    ahead->ended = !slot->piece.length;
    return slot->piece;
}

static void free_slots(ReadAhead *ahead) {
    for (Slot *slot = ahead->slots; slot < ahead->slots + SLOTS; slot++) {
        bytes_free(&slot->text);
        error_free(&slot->error);
    }
    sem_destroy(&ahead->filled);
    sem_destroy(&ahead->empty);
    free(ahead);
}

static void close_ahead(void *context) {
    ReadAhead *ahead = context;
    ahead->closing = true;
    sem_post(&ahead->empty);
    pthread_join(ahead->thread, NULL);
    ahead->maker.close(ahead->maker.context);
    free_slots(ahead);
}

TextMaker read_ahead(TextMaker maker) {
    ReadAhead *ahead = NEW(ReadAhead);
    ahead->maker = maker;
    sem_init(&ahead->filled, 0, 0);
    sem_init(&ahead->empty, 0, SLOTS);
    if (start_quiet_thread(&ahead->thread, fill_slots, ahead))
        return (TextMaker){next_piece, close_ahead, ahead};
    free_slots(ahead);
    return maker;
}
