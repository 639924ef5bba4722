#include "sim/chip/copy_engine.h"

#include "sim/mem/dram.h"
#include "sim/mem/host_link.h"
#include "sim/mem/llc.h"

#include <math.h>

static void request(CopyEngine *engine, MessageKind kind, uint64_t line, bool on_host) {
    // With no latency the link is not a node that kernels use, and the pace is all there is to it.
    if (on_host && !engine->config->host_link_latency)
        return;
    Message message = {.requester = NO_REQUESTER,
                       .time = engine->task.next + (on_host ? engine->to_host : engine->to_memory),
                       .line = line,
                       .words = (WordMask)-1,
                       .kind = (uint8_t)kind,
                       .owner = engine->owner};
    NodeId to = on_host ? host_node(&engine->layout, kind == MESSAGE_READ ? FROM_HOST : TO_HOST)
                        : node_behind_l2(&engine->layout, line);
    node_send(&engine->node, to, BOX_REQUESTS, &message);
    engine->outstanding++;
}

static void move_line(CopyEngine *engine) {
    CopyTask *task = &engine->task;
    if (!task->fills)
        request(engine, MESSAGE_READ, task->from++, task->from_host);
    request(engine, MESSAGE_WRITE, task->to++, task->to_host);
    task->lines--;
    task->next += task->interval;
}

static Tick run(Node *node, Tick until) {
    CopyEngine *engine = (CopyEngine *)node;
    Mailbox *replies = node_mailbox(node, BOX_REPLIES);
    for (;;) {
        bool is_full = engine->outstanding >= engine->window;
        Tick line = engine->task.lines && !is_full ? engine->task.next : NEVER;
        Tick reply = mailbox_next(replies);
        if (min_u64(line, reply) >= until)
            return min_u64(line, reply);
        if (line < reply) {
            move_line(engine);
            continue;
        }
        mailbox_take(replies);
        engine->outstanding--;
        if (is_full && engine->task.lines)
            engine->task.next = max_u64(engine->task.next, reply);
    }
}

// The window is what keeps up the pace when memory is otherwise idle, and half as much again.
void copy_engine_start(CopyEngine *engine, CopyTask task) {
    const Config *config = engine->config;
    Tick in_dram = 2 * dram_one_way(config) + (config->llc_size ? 2 * llc_one_way(config) : 0) +
                   ticks_of_picoseconds(config, config->dram_row_cycle + config->dram_refresh_time);
    Tick at_source = task.fills ? 0 : task.from_host ? 2 * engine->to_host : in_dram;
    Tick at_target = task.to_host ? 2 * engine->to_host : in_dram;
    engine->task = task;
    engine->window = 4 + 3 * (at_source + at_target) / (2 * task.interval);
    network_wake(engine->node.network, engine->node.id, task.next);
}

// A copy keeps its pace in seconds.
static void change_clock(Node *node, Tick now) {
    (void)now;
    CopyEngine *engine = (CopyEngine *)node;
    const Config *config = engine->config;
    double scale = (double)config->core_clock / (double)engine->hertz;
    engine->task.interval = (Tick)ceil((double)engine->task.interval * scale);
    engine->hertz = config->core_clock;
    engine->to_memory = config->llc_size ? llc_one_way(config) : dram_one_way(config);
    engine->to_host = host_link_one_way(config);
}

void copy_engine_init(CopyEngine *engine, const Config *config, uint32_t index) {
    static const NodeOps ops = {.run = run, .change_clock = change_clock};
    Layout layout = layout_of(config);
    *engine = (CopyEngine){.node = {.ops = &ops, .id = copy_engine_node(&layout, index)},
                           .config = config,
                           .layout = layout,
                           .owner = (Owner)(MOST_GRIDS + index),
                           .hertz = config->core_clock};
    change_clock(&engine->node, 0);
}
