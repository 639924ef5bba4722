#include "sim/system/batches.h"

enum {
    FEWEST_CLUSTERS = 16,
    FEWEST_WARPS = 256,
    FIRST_BATCH = 4, // of clusters; each is four times the last
    LARGEST_BATCH = 256,
    LONGEST_RUN = 1 << 20,   // instructions of a cluster in one batch
    SHORT_RUN = 1 << 12,     // the same while it must keep to one thread
    WORTH_THREADS = 1 << 17, // instructions that are still to come
};

typedef struct {
    _Alignas(HOST_LINE_BYTES) Cluster cluster; // empty if it has ended, or is still to be opened
    Cycle clock;
    bool must_be_alone;
} Task;

typedef struct {
    Source *source;
    OpenClusters *open;
    RecordVisitor visitor;
    Tally **tallies; // for each thread
    Task *tasks;     // each has the domain of its number
    size_t count, taken;
    Cycle run_length;
    pthread_mutex_t lock;
} Batch;

// A cluster is opened just as the thread's last is closed, and so gets memory that is in its cache.
static Task *next_task(Batch *batch, Task *last, bool last_ended) {
    pthread_mutex_lock(&batch->lock);
    if (last_ended) {
        close_cluster(batch->source, &last->cluster);
        last->cluster.count = 0;
    }
    Task *task = batch->taken < batch->count ? &batch->tasks[batch->taken++] : NULL;
    if (task && !task->cluster.count)
        open_cluster(batch->source, &batch->open->next, batch->visitor, &task->cluster);
    pthread_mutex_unlock(&batch->lock);
    for (size_t rank = 0; task && rank < task->cluster.count; rank++)
        task->cluster.blocks[rank]->domain = (uint32_t)(task - batch->tasks);
    return task;
}

static void run_tasks(void *context, unsigned share) {
    Batch *batch = context;
    RecordVisitor visitor = {.tallies = batch->tallies[share]};
    Round round = {0};
    for (Task *task = NULL; (task = next_task(batch, task, task && !round.unfinished));) {
        Cycle end = task->clock + batch->run_length;
        do
            round = run_round(batch->source, &task->cluster, visitor, &task->clock);
        while (round.unfinished && round.advanced && !round.stopped && task->clock < end);
        task->must_be_alone = round.unfinished && (!round.advanced || round.stopped);
    }
}

static bool go_on_alone(const Batch *batch, const Task *task) {
    Source *source = batch->source;
    Round round = {.unfinished = true};
    while (task->must_be_alone && round.unfinished && !round.lingered && !failed(source->error))
        round = run_round_or_fail(source, &task->cluster, batch->visitor, &batch->open->clock);
    return round.unfinished;
}

// Returns whether most of its instructions could run side by side.
static bool run_batch(Batch *batch, ThreadPool *pool) {
    Source *source = batch->source;
    OpenClusters *open = batch->open;
    Cycle start = open->clock;
    batch->taken = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        batch->tasks[i] = (Task){.clock = start};
        if (i < open->running.count)
            batch->tasks[i].cluster = open->running.items[i];
        source->domain_ops->hold(source->executor, i);
    }
    if (pool)
        thread_pool_run(pool, run_tasks, batch);
    else
        run_tasks(batch, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        source->domain_ops->commit(source->executor, i);
        open->clock += batch->tasks[i].clock - start;
    }
    Cycle together = open->clock - start;
    open->running.count = 0;
    for (const Task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        // Blocks before one that faulted have by now done their printing.
        source->domain_ops->report(source->executor, (uint32_t)(task - batch->tasks));
        if (task->cluster.count && go_on_alone(batch, task))
            ARRAY_PUSH(&open->running, task->cluster);
        else
            close_cluster(source, &task->cluster);
    }
    return 2 * together > open->clock - start;
}

static uint64_t clusters_left(const Source *source, const OpenClusters *open) {
    const Launch *launch = &source->launch;
    return open->running.count + (volume(launch->grid) - open->next) / volume(launch->cluster);
}

static void run_while_it_pays(Batch *batch, uint64_t most, ThreadPool *threads) {
    Source *source = batch->source;
    OpenClusters *open = batch->open;
    Cycle start = open->clock;
    uint64_t started = 0;
    ThreadPool *pool = NULL;
    bool pays = true;
    for (uint64_t size = FIRST_BATCH; pays && clusters_left(source, open) && !failed(source->error);
         size = min_u64(4 * size, most)) {
        uint64_t left = clusters_left(source, open);
        if (!pool && thread_pool_size(threads) > 1 && started &&
            (open->clock - start) / started * left >= WORTH_THREADS)
            pool = threads;
        bool alone = source->domain_ops->needs_one_thread(source->executor);
        batch->count = max_u64(min_u64(alone ? FIRST_BATCH : size, left), open->running.count);
        batch->run_length = alone ? SHORT_RUN : LONGEST_RUN;
        started += batch->count - open->running.count;
        pays = run_batch(batch, alone ? NULL : pool);
        for (unsigned share = 0; share < (pool ? thread_pool_size(pool) : 1); share++)
            source_settle(source, batch->tallies[share]);
    }
}

static bool suits_batches(const Source *source, const OpenClusters *open, uint64_t most) {
    const Launch *launch = &source->launch;
    uint64_t clusters = clusters_left(source, open);
    return source->domain_ops && source->ops->fast_forward && !source->steals_work &&
           most >= FIRST_BATCH && clusters >= FEWEST_CLUSTERS &&
           clusters * volume(launch->cluster) * warps_per_block(launch) >= FEWEST_WARPS &&
           !launch->function->can_poll;
}

void run_batches(Source *source, OpenClusters *open, RecordVisitor visitor, ThreadPool *pool) {
    unsigned threads = thread_pool_size(pool);
    const Launch *launch = &source->launch;
    uint64_t most = min_u64(source->resident_blocks / volume(launch->cluster), LARGEST_BATCH);
    if (!suits_batches(source, open, most))
        return;
    size_t domains = max_u64(most, open->running.count);
    Batch batch = {.source = source,
                   .open = open,
                   .visitor = visitor,
                   .tallies = NEW_ARRAY(Tally *, threads),
                   .tasks = allocate_lines(domains, sizeof(Task)),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    source->domain_ops->provide(source->executor, (uint32_t)domains);
    for (unsigned share = 0; share < threads; share++) {
        batch.tallies[share] = allocate_lines(launch->code.count, sizeof(Tally));
        for (size_t i = 0; i < launch->code.count; i++)
            batch.tallies[share][i].wants_records = launch->code.items[i].acts_in_order;
    }
    run_while_it_pays(&batch, most, pool);
    for (unsigned share = 0; share < threads; share++) {
        for (size_t i = 0; i < launch->code.count; i++)
            tally_merge(&visitor.tallies[i], &batch.tallies[share][i]);
        free(batch.tallies[share]);
    }
    free(batch.tallies);
    free(batch.tasks);
}
