// Mbarriers. Their words are opaque, so a kernel shows what a form did to one by counting the
// arrivals that it then takes to end this phase and the next. Each thread owns one.
#include "tests/ptx/trial.h"

// The registers of $a. The last two are the bytes that the owner expects and completes to settle
// what the form left.
enum { EXPECTED, TARGET, COUNT, EXPECTS, COMPLETES_BYTES, INPUT_COUNT };
enum { PENDING_FOUND = FIRST_OF_D, EXPECTED_FOUND, ANSWER };

static void set_types(Form *form) {
    form->operands[A] = (Type){type_named("b32").scalar, 1, INPUT_COUNT, true};
    form->operands[D] = (Type){type_named("b32").scalar, 1, 3, true};
}

static uint32_t *registers_of(Trial *t, unsigned thread) {
    return t->state.blocks[thread / THREADS].registers[thread % THREADS];
}

static void set_up(Trial *t) {
    for (unsigned i = 0; i < t->blocks * THREADS; i++) {
        uint32_t *own = registers_of(t, i);
        own[EXPECTED] = (uint32_t)between(t, 1, 3);
        own[TARGET] = i % THREADS;
        own[EXPECTS] = own[COMPLETES_BYTES] = 0;
        leave_undefined(t, t->state.blocks[i / THREADS].shared + i % THREADS * 8, 8);
    }
}

// The lanes of one warp all name one mbarrier, those of the next their own, and the rest any.
// Counts differ between lanes except in the last warp. No phase ends.
static void update(Trial *t) {
    bool has_bytes = strstr(t->form->opcode, "_tx") != NULL;
    bool arrives = starts_with(t->form->opcode, "mbarrier.arrive");
    unsigned distance = pick(t, t->blocks);
    uint32_t arrivals[CLUSTER * THREADS] = {0};
    t->arguments[TO] = distance << DISTANCE_AT;
    set_up(t);
    for (unsigned i = 0; i < t->blocks * THREADS; i++) {
        uint32_t *own = registers_of(t, i);
        unsigned warp = i % THREADS / WARP;
        own[TARGET] = warp == 0 ? 5 : warp == 1 ? own[TARGET] : warp * WARP + pick(t, WARP);
        own[COUNT] = warp == 3 ? 2 : (uint32_t)between(t, 1, has_bytes ? 30000 : 3);
        unsigned owner = (i / THREADS ^ distance) * THREADS + own[TARGET];
        uint32_t count = !arrives ? 0 : !has_bytes && mentions(t, "[x1], a2") ? own[COUNT] : 1;
        arrivals[owner] += count;
        registers_of(t, owner)[EXPECTED] += count;
        registers_of(t, owner)[names(t, "complete_tx") ? EXPECTS : COMPLETES_BYTES] +=
            has_bytes ? own[COUNT] : 0;
    }
    begin(t);
    for (unsigned i = 0; i < t->blocks * THREADS; i++) {
        uint32_t *own = registers_of(t, i);
        own[PENDING_FOUND] = own[EXPECTED] - arrivals[i];
        own[EXPECTED_FOUND] = own[EXPECTED] - (names(t, "arrive_drop") ? arrivals[i] : 0);
    }
}

// The state that an arrival returns has the count from before it.
static void count_pending(Trial *t) {
    set_up(t);
    for (unsigned i = 0; i < THREADS; i++)
        registers_of(t, i)[EXPECTED] += registers_of(t, i)[COUNT] = (uint32_t)between(t, 1, 500);
    begin(t);
    for (unsigned i = 0; i < THREADS; i++)
        registers_of(t, i)[ANSWER] = registers_of(t, i)[EXPECTED];
}

// After one arrival, the first phase is over if it expected no more. The phase before it always is.
static void test(Trial *t) {
    set_up(t);
    for (unsigned i = 0; i < THREADS; i++)
        registers_of(t, i)[COUNT] = names(t, "parity") ? pick(t, 2) : 0;
    begin(t);
    for (unsigned i = 0; i < THREADS; i++) {
        uint32_t *own = registers_of(t, i);
        own[ANSWER] = (own[EXPECTED] == 1) != own[COUNT];
    }
}

// The first phase ends after the copies and one arrival by each thread that names the mbarrier. The
// owner then counts the second.
static void arrive_after_copies(Trial *t, unsigned sharers) {
    enum { COPIED_TO = 8 * THREADS };
    set_up(t);
    for (unsigned i = 0; i < THREADS; i++) {
        registers_of(t, i)[EXPECTED] = sharers * (1 + names(t, "noinc"));
        registers_of(t, i)[TARGET] = i - i % sharers;
    }
    begin(t);
    memcpy(issuer_of(t)->shared + COPIED_TO, t->state.global, 8 * THREADS);
    for (unsigned i = 0; i < THREADS; i++) {
        uint32_t *own = registers_of(t, i);
        if (own[TARGET] == i)
            own[EXPECTED_FOUND] = own[EXPECTED];
        memcpy(&own[ANSWER], t->state.global + 8 * i, 4);
    }
}

static void arrive_by_lane(Trial *t) {
    arrive_after_copies(t, 1);
}

static void arrive_by_warp(Trial *t) {
    arrive_after_copies(t, WARP);
}

// The thread's own mbarrier is at t3, and the one that it names at x1.
#define ADDRESSES "mad.lo.u32 t3, thread, 8, sm; mad.wide.u32 x1, a1, 8, %to; "
#define INIT ADDRESSES "mbarrier.init.shared.b64 [t3], a0; "
#define COUNT_ARRIVALS(result, parity)                                                             \
    "; mov.u32 " result ", 0; count" parity ": add.u32 " result ", " result ", 1; "                \
    "mbarrier.arrive.shared.b64 x0, [t3]; mbarrier.test_wait.parity.shared.b64 q0, [t3], " parity  \
    "; setp.lt.and.u32 q0, " result ", 200, !q0; @q0 bra count" parity
#define DRAIN                                                                                      \
    "<@80-89|@90; mbarrier.expect_tx.shared.b64 [t3], a3; mbarrier.complete_tx.shared.b64 [t3], "  \
    "a4>" COUNT_ARRIVALS("d0", "0") COUNT_ARRIVALS("d1", "1")
#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait"
#define FORMS(text, function)                                                                      \
    { text, .script = function, .set_types = set_types }
#define LOCAL(text) FORMS(INIT "bar.sync 0; !mbarrier." text "; bar.sync 0" DRAIN, update)
#define REMOTE(text)                                                                               \
    {                                                                                              \
        "@90 " INIT CLUSTER_SYNC "; !mbarrier." text "; " CLUSTER_SYNC DRAIN,                      \
            .script = update, .set_types = set_types, .needs_cluster = true                        \
    }
#define SPACES "<|.shared|.shared::cta>"
#define ARRIVE "<arrive|arrive_drop>"
#define ORDERS "<|.release.cta|.release.cluster@90|.relaxed.cta@90|.relaxed.cluster@90>"
#define TEST(text)                                                                                 \
    FORMS("@80 " INIT "mbarrier.arrive.shared.b64 x2, [t3]; !mbarrier." text                       \
          "; selp.u32 d2, 1, 0, q1",                                                               \
          test)
#define AFTER_COPIES(increments, function)                                                         \
    FORMS("@80 " INIT "bar.sync 0; mad.wide.u32 x0, thread, 8, gl; "                               \
          "cp.async.ca.shared.global [t3+1024], [x0], 8; !cp.async.mbarrier.arrive" increments     \
              SPACES ".b64 [x1]; "                                                                 \
          "mbarrier.arrive\\2.b64 x2, [x1]; again: mbarrier.test_wait\\2.b64 q0, [x1], x2; "       \
          "@!q0 bra again; ld.shared.u32 d2, [t3+1024]; bar.sync 0; setp.ne.u32 q0, a1, thread; "  \
          "@q0 bra issued" COUNT_ARRIVALS("d1", "1"),                                              \
          function)
#define ACQUIRES "<|.acquire.cta|.acquire.cluster@90|.relaxed.cta@90|.relaxed.cluster@90>"

const Row mbarrier_rows[] = {
    FORMS("@80 " ADDRESSES "mad.wide.u32 x1, thread, 8, %to; !mbarrier.init" SPACES
          ".b64 [x1], 77; "
          "mbarrier.inval\\1.b64 [x1]; mbarrier.init\\1.b64 [x1], a0" DRAIN,
          update),
    LOCAL("@80" ARRIVE ORDERS SPACES ".b64 <x2|_>, [x1]<|@90, a2>"),
    LOCAL("@80" ARRIVE ".noComplete<|.release.cta>" SPACES ".b64 x2, [x1], a2"),
    LOCAL("@90" ARRIVE ".expect_tx" ORDERS SPACES ".b64 x2, [x1], a2"),
    LOCAL("@90<expect_tx|complete_tx><|.relaxed.cta|.relaxed.cluster>" SPACES ".b64 [x1], a2"),
    REMOTE(ARRIVE ".<release|relaxed>.cluster.shared::cluster.b64 _, [x1]<|, a2>"),
    REMOTE(ARRIVE ".expect_tx.<release|relaxed>.cluster.shared::cluster.b64 _, [x1], a2"),
    REMOTE("<expect_tx|complete_tx>.relaxed.cluster.shared::cluster.b64 [x1], a2"),
    FORMS("@80 " INIT "!mbarrier." ARRIVE ".noComplete" SPACES
          ".b64 x2, [x1], a2; mbarrier.pending_count.b64 d2, x2",
          count_pending),
    TEST("<test_wait|try_wait@90>" ACQUIRES SPACES ".b64 q1, [x1], x2"),
    TEST("<test_wait|try_wait@90>.parity" ACQUIRES SPACES ".b64 q1, [x1], a2"),
    TEST("@90try_wait" SPACES ".b64 q1, [x1], x2, <a0|100>"),
    TEST("@90try_wait.parity" SPACES ".b64 q1, [x1], a2, <a0|100>"),
    AFTER_COPIES("<|.noinc>", arrive_by_warp),
    // Before sm_90, ptxas 13.0 adds all the lanes' increments to one lane's mbarrier.
    AFTER_COPIES("<@90|.noinc>", arrive_by_lane),
    {0}};
