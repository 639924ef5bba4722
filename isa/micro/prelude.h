// What translations are written in. The build puts its text into lanesim; emit.c writes the rest.
#pragma once

#include "isa/micro/chunk.h"
#include "isa/micro/frame.h"

#define UNARY(text, a)                                                                             \
    ({                                                                                             \
        Chunk result;                                                                              \
        __asm__(text : "=x"(result) : "x"(a));                                                     \
        result;                                                                                    \
    })
#define BINARY(name, a, b)                                                                         \
    ({                                                                                             \
        Chunk result;                                                                              \
        __asm__(name " %2, %1, %0" : "=x"(result) : "x"(a), "xm"(b));                              \
        result;                                                                                    \
    })
#define FUSED(name, a, b, c)                                                                       \
    ({                                                                                             \
        Chunk result = c;                                                                          \
        __asm__(name " %2, %1, %0" : "+x"(result) : "x"(a), "xm"(b));                              \
        result;                                                                                    \
    })
#define HIGH_PRODUCTS(name, a, b)                                                                  \
    ({                                                                                             \
        Chunk first_a = BINARY("vpunpckldq", a, a), second_a = BINARY("vpunpckhdq", a, a);         \
        Chunk first_b = BINARY("vpunpckldq", b, b), second_b = BINARY("vpunpckhdq", b, b);         \
        Chunk first = BINARY(name, first_a, first_b), second = BINARY(name, second_a, second_b);   \
        BINARY("vshufps $0xdd,", first, second);                                                   \
    })

#define WORD(base, offset) (*(uint32_t *)((base) + (offset)))
#define POINTER(base, offset) (*(uint8_t **)((base) + (offset)))
#define JOIN(low, high) ((uint64_t)(high) << 32 | (low))

// `lane` is the first of the chunk.
#define EACH_CHUNK for (uint64_t lane = 0; lane < LANES; lane += LANES_IN_CHUNK)
#define ROW(base, offset) (*(Chunk *)((base) + (offset) + 4 * lane))
#define PUT(offset, value)                                                                         \
    ROW(registers, offset) = SELECT(ROW(enabled, 0), value, ROW(registers, offset))

// Reads which lanes are active, from the warp.
#define ACTIVATE()                                                                                 \
    do {                                                                                           \
        uint64_t active = JOIN(WORD(warp, ACTIVE), LANES > 32 ? WORD(warp, ACTIVE + 4) : 0);       \
        weight = (SpanCounts){1, __builtin_popcountll(active & frame->threads)};                   \
        _Pragma("GCC unroll 8") EACH_CHUNK ROW(enabled, 0) = TRUTHS_OF(active >> lane);            \
    } while (0)

#define BEGIN()                                                                                    \
    uint8_t *const warp = frame->warp, *const registers = frame->registers;                        \
    Tally *const tallies = frame->tallies;                                                         \
    uint64_t limit = frame->limit;                                                                 \
    _Alignas(32) uint8_t enabled[4 * LANES];                                                       \
    SpanCounts weight;                                                                             \
    ACTIVATE();                                                                                    \
    tallies[at].spans += weight

#define END()                                                                                      \
    end:                                                                                           \
    tallies[at & ~LEAVES_NATIVE_CODE].spans -= weight;                                             \
    frame->limit = limit;                                                                          \
    __asm__ volatile("vzeroupper"); /* or the SSE code that follows is slow */                     \
    return at

#define GO_ELSEWHERE(index)                                                                        \
    do {                                                                                           \
        at = index;                                                                                \
        goto end;                                                                                  \
    } while (0)

#define LEAVE_IF(condition, index)                                                                 \
    if (__builtin_expect((condition) != 0, 0))                                                     \
    GO_ELSEWHERE(index | LEAVES_NATIVE_CODE)

// `next` is the instruction after the one that jumps, or that changes the active lanes.
#define COUNT_JUMP(next, target)                                                                   \
    tallies[next].spans -= weight, tallies[target].spans += weight, limit += (int64_t)target - next

#define REACTIVATE(next)                                                                           \
    tallies[next].spans -= weight;                                                                 \
    ACTIVATE();                                                                                    \
    tallies[next].spans += weight

#define COUNT_DISABLED(index, lanes)                                                               \
    tallies[index].enabled_lanes -= __builtin_popcountll((lanes)&frame->threads)

#define ACCESS(kind, size, lanes, base, ...)                                                       \
    ({                                                                                             \
        static const NativeAccess access = {__VA_ARGS__};                                          \
        frame->accessors[kind][size](frame, &access, lanes, base);                                 \
    })
