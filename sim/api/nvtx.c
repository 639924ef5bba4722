#include "sim/api/nvtx.h"

#include "sim/api/table.h"
#include "sim/base/bits.h"
#include "sim/base/name_table.h"
#include "sim/base/ranges.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum { MESSAGE_ASCII = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

// nvtxEventAttributes_t.
typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colour_type;
    uint32_t colour;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
} Attributes;

typedef struct {
    uint64_t number;
    pid_t thread;       // that pushed it; 0 for one that was started, and belongs to all threads
    const char *domain; // NULL for the default one
    char *name;
} OpenRange;

// The handle of a domain, or of a registered string, is its text in `strings`.
static struct {
    pthread_mutex_t lock;
    ARRAY(OpenRange) open; // oldest first
    uint64_t last_number;
    NameTable strings;
} nvtx = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void) {
    pthread_mutex_lock(&nvtx.lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&nvtx.lock);
}

// Another thread works for the main one, as PyTorch's thread for gradients does. So it is in the
// ranges that the main one had open before any of its own.
char *nvtx_open_ranges(void) {
    Text ranges = {0};
    lock();
    pid_t own = nvtx.open.count ? gettid() : 0;
    pid_t outer = own ? getpid() : 0;
    unsigned count = 0;
    ARRAY_FOR_EACH(const OpenRange, range, &nvtx.open) {
        outer = range->thread == own ? own : outer;
        if ((!range->thread || range->thread == outer) && count++ < MOST_OPEN_RANGES)
            ranges_add(&ranges, range->number, range->name);
    }
    unlock();
    return ranges.items;
}

// As UTF-8, whatever the program's locale is; newly allocated.
static char *text_of(int type, const void *message) {
    if (!message || type != MESSAGE_WIDE)
        return copy_string(message && type ? message : "");
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    size_t room = wcslen(message) * MB_CUR_MAX + 1;
    char *text = NEW_ARRAY(char, room);
    wcstombs(text, message, room - 1);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return text;
}

// Those of one thread and domain are a stack.
static int depth_of(pid_t thread, const char *domain) {
    int depth = 0;
    ARRAY_FOR_EACH(const OpenRange, range, &nvtx.open)
        depth += range->thread == thread && range->domain == domain;
    return depth;
}

// PyTorch's emit_nvtx numbers each call of an operator, which would keep the calls from adding up.
static void remove_counter(char *name, const char *label) {
    char *start = strstr(name, label);
    if (!start)
        return;
    const char *digits = start + strlen(label);
    const char *rest = digits + strspn(digits, "0123456789");
    if (rest != digits)
        memmove(start, rest, strlen(rest) + 1);
}

// Returns the level of one that is pushed, and otherwise its number.
static uint64_t begin_range(pid_t thread, const char *domain, int type, const void *message) {
    char *text = text_of(type, message);
    remove_counter(text, ", seq = ");
    remove_counter(text, ", op_id = ");
    char *name = domain ? format_string("%s@%s", domain, text) : copy_string(text);
    free(text);
    lock();
    uint64_t number = ++nvtx.last_number;
    uint64_t answer = thread ? (uint64_t)depth_of(thread, domain) : number;
    ARRAY_PUSH(&nvtx.open, (OpenRange){number, thread, domain, name});
    unlock();
    return answer;
}

// Closes the thread's last in the domain, or with no thread the one of that number. Returns its
// level, or -1 if there is none.
static int end_range(pid_t thread, const char *domain, uint64_t number) {
    int level = -1;
    lock();
    for (size_t i = nvtx.open.count; level < 0 && i-- > 0;) {
        OpenRange *range = &nvtx.open.items[i];
        if (range->thread != thread || (thread ? range->domain != domain : range->number != number))
            continue;
        free(range->name);
        memmove(range, range + 1, (--nvtx.open.count - i) * sizeof *range);
        level = depth_of(thread, domain);
    }
    unlock();
    return level;
}

static const char *keep_string(int type, const void *message) {
    char *text = text_of(type, message);
    lock();
    uint32_t number = name_table_add(&nvtx.strings, text);
    const char *kept = nvtx.strings.names.items[number];
    unlock();
    free(text);
    return kept;
}

static uint64_t start_in(const char *domain, const Attributes *given) {
    return begin_range(0, domain, given ? given->message_type : 0, given ? given->message : NULL);
}

static int push_in(const char *domain, const Attributes *given) {
    return (int)begin_range(gettid(), domain, given ? given->message_type : 0,
                            given ? given->message : NULL);
}

static void end_in(const char *domain, uint64_t number) {
    end_range(0, domain, number);
}

static int pop_in(const char *domain) {
    return end_range(gettid(), domain, 0);
}

static uint64_t start(const Attributes *given) {
    return start_in(NULL, given);
}

static int push(const Attributes *given) {
    return push_in(NULL, given);
}

static void end(uint64_t number) {
    end_in(NULL, number);
}

static int pop(void) {
    return pop_in(NULL);
}

#define TAKING_TEXT(suffix, type)                                                                  \
    static uint64_t start_##suffix(const void *text) {                                             \
        return begin_range(0, NULL, type, text);                                                   \
    }                                                                                              \
    static int push_##suffix(const void *text) {                                                   \
        return (int)begin_range(gettid(), NULL, type, text);                                       \
    }                                                                                              \
    static const char *create_domain_##suffix(const void *text) {                                  \
        return keep_string(type, text);                                                            \
    }                                                                                              \
    static const char *register_##suffix(const char *domain, const void *text) {                   \
        (void)domain;                                                                              \
        return keep_string(type, text);                                                            \
    }
TAKING_TEXT(ascii, MESSAGE_ASCII)
TAKING_TEXT(wide, MESSAGE_WIDE)

typedef void (*Callback)(void);

// NvtxExportTableCallbacks.
typedef struct {
    size_t size;
    int (*get_slots)(int module, Callback ***slots, unsigned *count);
} CallbackTable;

static void guard_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}

// Each library of the program that uses NVTX calls this once. The numbers are from nvtxTypes.h.
PUBLIC int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id));
int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id)) {
    enum { CALLBACK_TABLE = 1, CORE = 1, DOMAINS = 5 };
    static const struct {
        int module;
        unsigned id;
        Callback function;
    } callbacks[] = {{CORE, 4, (Callback)start},
                     {CORE, 5, (Callback)start_ascii},
                     {CORE, 6, (Callback)start_wide},
                     {CORE, 7, (Callback)end},
                     {CORE, 8, (Callback)push},
                     {CORE, 9, (Callback)push_ascii},
                     {CORE, 10, (Callback)push_wide},
                     {CORE, 11, (Callback)pop},
                     {DOMAINS, 2, (Callback)start_in},
                     {DOMAINS, 3, (Callback)end_in},
                     {DOMAINS, 4, (Callback)push_in},
                     {DOMAINS, 5, (Callback)pop_in},
                     {DOMAINS, 10, (Callback)register_ascii},
                     {DOMAINS, 11, (Callback)register_wide},
                     {DOMAINS, 12, (Callback)create_domain_ascii},
                     {DOMAINS, 13, (Callback)create_domain_wide}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    const CallbackTable *table = get_table(CALLBACK_TABLE);
    for (size_t i = 0; table && i < COUNT_OF(callbacks); i++) {
        Callback **slots = NULL;
        unsigned count = 0;
        if (table->get_slots(callbacks[i].module, &slots, &count) && callbacks[i].id < count)
            *slots[callbacks[i].id] = callbacks[i].function;
    }
    return table != NULL;
}
