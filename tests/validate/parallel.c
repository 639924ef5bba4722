#include "tests/validate/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *what;
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;
    atomic_size_t next, done;
} Queue;

static void *work_through(void *argument) {
    Queue *queue = argument;
    for (size_t i = queue->next++; i < queue->count; i = queue->next++) {
        queue->work(queue->context, i);
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "\r%zu of %zu %s", ++queue->done, queue->count, queue->what);
    }
    return NULL;
}

void in_parallel(const Request *request, const char *what, size_t count,
                 void (*work)(void *context, size_t index), void *context) {
    Queue queue = {what, count, work, context, 0, 0};
    pthread_t *threads = NEW_ARRAY(pthread_t, count + 1);
    size_t started = 0;
    while (started + 1 < request->jobs && started + 1 < count &&
           pthread_create(&threads[started], NULL, work_through, &queue) == 0)
        started++;
    work_through(&queue);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
