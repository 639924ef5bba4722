#include "tests/exec/random_program.h"

#include "sim/base/text.h"
#include "tests/support/test.h"

// Code is made by expanding patterns, in which these stand for random text:
//
//     $e  an expression of the current type     $T  that type
//     $i  one of any integer type               $U  an unsigned type in which $T wraps round
//     $f  one of any floating-point type        $M  the largest shift of $T
//     $c  a condition                           $v  a variable of the current type
//     $k  a constant of the current type        $n  a number from 1 to 7
//     $b  a block                               $l  a block in a loop, whose counter is $x
//
// Expressions have no side effects, so the order in which they are evaluated does not matter.

typedef struct {
    const char *name, *wrapping;
    unsigned bits;
} Type;

// The commonest types are here twice.
static const Type types[] = {
    {"int8_t", "unsigned", 8},    {"uint8_t", "unsigned", 8},   {"int16_t", "unsigned", 16},
    {"uint16_t", "unsigned", 16}, {"int", "unsigned", 32},      {"int", "unsigned", 32},
    {"unsigned", "unsigned", 32}, {"unsigned", "unsigned", 32}, {"i64", "u64", 64},
    {"u64", "u64", 64},           {"float", NULL, 32},          {"float", NULL, 32},
    {"double", NULL, 64}};

enum { TYPES = COUNT_OF(types), INTEGER_TYPES = 10, VARIABLES_OF_A_TYPE = 2 };
enum { EXPRESSION_DEPTH = 3, BLOCK_DEPTH = 3, STATEMENTS = 20, HELPER_STATEMENTS = 3 };

static const char *const integer_patterns[] = {"$U($e) + $U($e)",
                                               "$U($e) - $U($e)",
                                               "$U($e) + $U($e) - $U($e)",
                                               "$U($e) * $U($e)",
                                               "$U($e) * $U($e) + $U($e)",
                                               "($U($e) << $n) + $U($e)",
                                               "-$U($e)",
                                               "~$e",
                                               "$e & $e",
                                               "$e | $e",
                                               "$e ^ $e",
                                               "($e & $e) | ($e & ~$e)",
                                               "$e / divisor($e)",
                                               "$e % divisor($e)",
                                               "$e / divisor($k)",
                                               "$e % divisor($k)",
                                               "$U($e) << ($i & $M)",
                                               "$e >> ($i & $M)",
                                               "$e >> $n & $k",
                                               "rotated($e, $i)",
                                               "least($e, $e)",
                                               "greatest($e, $e)",
                                               "$c ? $e : $e",
                                               "$c",
                                               "$i",
                                               "ones($i)",
                                               "leading_zeros($i)",
                                               "high_product($i, $i)",
                                               "i64(int($i)) * int($i) >> 32",
                                               "u64(unsigned($i)) * unsigned($i) + $i",
                                               "to_integer<$T>($f)",
                                               "to_bits($f)",
                                               "list[$i & 7]"};

// Adding zero after fmin and fmax hides which zero they chose, which C leaves open.
static const char *const float_patterns[] = {"$e + $e",
                                             "$e - $e",
                                             "$e * $e",
                                             "$e * $k + $e",
                                             "fma($e, $e, $e)",
                                             "fma(-$e, $k, $e)",
                                             "$e / $e",
                                             "sqrt(fabs($e))",
                                             "-$e",
                                             "fabs($e)",
                                             "floor($e)",
                                             "ceil($e)",
                                             "trunc($e)",
                                             "rint($e)",
                                             "fmin($e, $e) + $T(0)",
                                             "fmax($e, $e) + $T(0)",
                                             "copysign($e, tamed($e))",
                                             "$c ? $e : $e",
                                             "$i",
                                             "$f",
                                             "tamed($e)",
                                             "from_bits<$T>($i)"};

static const char *const condition_patterns[] = {
    "$e < $e",  "$e <= $e", "$e > $e",        "!($e >= $e)",
    "$e == $e", "$e != $e", "($i & $n) == 0", "(uniform >> $n & 1) != 0",
    "$c && $c", "$c || $c", "$c != $c"};

static const char *const simple_patterns[] = {"$v = $e;",
                                              "$v = $e;",
                                              "$v = $e;",
                                              "$v = $e;",
                                              "hash = mixed(hash, $e);",
                                              "hash = mixed(hash, $e);",
                                              "list[$i & 7] = $i;",
                                              "if ($c) $v = $e;",
                                              "if ($c && hash % 8 == 0) return mixed(hash, $e);"};

static const char *const compound_patterns[] = {
    "if ($c) $b",
    "if ($c) $b else $b",
    "for (int $x = 0; $x < $n; $x++) $l",
    "for (int $x = $i & 3; $x >= 0; $x--) $l",
    "for (int $x = 0; $x < (uniform & 3); $x++) $l",
    "{ int $x = 0; do $l while (++$x < 4 && $c); }",
    "switch ($i & 7) { case 0: $b case 1: $b break; case 2: case 4: $b break; default: $b }"};

static const char *const jump_patterns[] = {"if ($c) break;", "if ($c) continue;"};

typedef struct {
    Text text;
    uint64_t seed, state;
    unsigned statements_left, blocks, loops;
    bool may_call;
} Generator;

static unsigned below(Generator *generator, unsigned bound) {
    return random_below(&generator->state, bound);
}

#define ONE_OF(generator, list) ((list)[below(generator, COUNT_OF(list))])

static void expand(Generator *generator, const char *pattern, unsigned type, unsigned depth);

static void add_constant(Generator *generator, unsigned type) {
    static const char *const integers[] = {
        "0", "1", "-1", "2", "10", "255", "0x8000", "0x7fffffff", "0x80000000", "1ull << 63"};
    static const char *const floats[] = {"0.0", "-0.0", "1",     "-1",    "0.5",
                                         "2",   "0.1",  "1e-40", "-3e38", "1e-310"};
    Text *text = &generator->text;
    bool integer = type < INTEGER_TYPES;
    text_add(text, "%s(", types[type].name);
    if (below(generator, 2)) {
        text_add(text, "%s", integer ? ONE_OF(generator, integers) : ONE_OF(generator, floats));
    } else if (integer) {
        text_add(text, "0x%x", below(generator, UINT32_MAX));
        text_add(text, "%08xull", below(generator, UINT32_MAX));
    } else {
        text_add(text, "%d / 64.0", (int)below(generator, 20000) - 10000);
    }
    text_add(text, ")");
}

static void add_expression(Generator *generator, unsigned type, unsigned depth) {
    if (depth == 0 || below(generator, 5) == 0) {
        expand(generator, below(generator, 5) ? "$v" : "$k", type, 0);
        return;
    }
    text_add(&generator->text, "%s(", types[type].name);
    expand(generator,
           type < INTEGER_TYPES ? ONE_OF(generator, integer_patterns)
                                : ONE_OF(generator, float_patterns),
           type, depth - 1);
    text_add(&generator->text, ")");
}

static void add_condition(Generator *generator, unsigned depth) {
    const char *pattern = depth ? ONE_OF(generator, condition_patterns) : "$v < $v";
    text_add(&generator->text, "(");
    expand(generator, pattern, below(generator, TYPES), depth ? depth - 1 : 0);
    text_add(&generator->text, ")");
}

static void add_statement(Generator *generator) {
    unsigned kind = below(generator, 12);
    unsigned type = below(generator, TYPES);
    generator->statements_left -= generator->statements_left > 0;
    if (kind < 4 && generator->statements_left && generator->blocks < BLOCK_DEPTH) {
        expand(generator, ONE_OF(generator, compound_patterns), type, 2);
    } else if (kind < 6 && generator->loops) {
        expand(generator, ONE_OF(generator, jump_patterns), type, 2);
    } else if (kind == 6 && generator->may_call) {
        text_add(&generator->text, "hash ^= helper_%" PRIu64, generator->seed);
        expand(generator, "($i, hash, uniform);", type, 1);
    } else {
        expand(generator, ONE_OF(generator, simple_patterns), type, EXPRESSION_DEPTH);
    }
    text_add(&generator->text, "\n");
}

static void add_block(Generator *generator, bool is_loop) {
    text_add(&generator->text, "{\n");
    if (is_loop)
        expand(generator, "hash += $x;\n", 0, 0);
    generator->blocks++;
    generator->loops += is_loop;
    for (unsigned count = generator->statements_left ? 1 + below(generator, 3) : 1; count; count--)
        add_statement(generator);
    generator->loops -= is_loop;
    generator->blocks--;
    text_add(&generator->text, "}");
}

static void add_placeholder(Generator *generator, char letter, unsigned type, unsigned depth) {
    Text *text = &generator->text;
    switch (letter) {
    case 'e':
        add_expression(generator, type, depth);
        break;
    case 'i':
        add_expression(generator, below(generator, INTEGER_TYPES), depth);
        break;
    case 'f':
        add_expression(generator, INTEGER_TYPES + below(generator, TYPES - INTEGER_TYPES), depth);
        break;
    case 'c':
        add_condition(generator, depth);
        break;
    case 'k':
        add_constant(generator, type);
        break;
    case 'b':
    case 'l':
        add_block(generator, letter == 'l');
        break;
    case 'T':
        text_add(text, "%s", types[type].name);
        break;
    case 'U':
        text_add(text, "%s", types[type].wrapping);
        break;
    case 'M':
        text_add(text, "%u", types[type].bits - 1);
        break;
    case 'v':
        text_add(text, "v%u_%u", type, below(generator, VARIABLES_OF_A_TYPE));
        break;
    case 'n':
        text_add(text, "%u", 1 + below(generator, 7));
        break;
    case 'x':
        text_add(text, "i%u", generator->loops);
        break;
    default:
        abort();
    }
}

static void expand(Generator *generator, const char *pattern, unsigned type, unsigned depth) {
    for (; *pattern; pattern++) {
        if (*pattern == '$')
            add_placeholder(generator, *++pattern, type, depth);
        else
            text_add(&generator->text, "%c", *pattern);
    }
}

static void add_variables(Generator *generator) {
    static const char *const integers[] = {"a", "b", "b >> $n * $n", "a ^ b >> 3$n",
                                           "uniform >> $n"};
    static const char *const floats[] = {"int(b >> $n * $n) / $T(1$n$n$n$n$n$n)",
                                         "int8_t(a) / $T($n)", "from_bits<$T>(a)",
                                         "int16_t(uniform >> $n) / $T($n)"};
    for (unsigned type = 0; type < TYPES; type++) {
        for (unsigned i = 0; i < VARIABLES_OF_A_TYPE; i++) {
            text_add(&generator->text, "%s v%u_%u = ", types[type].name, type, i);
            expand(generator,
                   type < INTEGER_TYPES ? ONE_OF(generator, integers) : ONE_OF(generator, floats),
                   type, 0);
            text_add(&generator->text, ";\n");
        }
    }
    text_add(&generator->text,
             "u64 hash = b;\nunsigned list[8] = {unsigned(a), 1, unsigned(b), 3};\n");
}

static void add_function(Generator *generator, bool is_helper) {
    Text *text = &generator->text;
    text_add(text, "\n__host__ __device__ %s_%" PRIu64 "(u64 a, u64 b, u64 uniform) {\n",
             is_helper ? "__noinline__ u64 helper" : "u64 seed", generator->seed);
    add_variables(generator);
    generator->may_call = !is_helper;
    generator->statements_left = is_helper ? HELPER_STATEMENTS : STATEMENTS;
    while (generator->statements_left)
        add_statement(generator);
    for (unsigned type = 0; type < TYPES && !is_helper; type++) {
        for (unsigned i = 0; i < VARIABLES_OF_A_TYPE; i++)
            text_add(text, "hash = mixed(hash, v%u_%u);\n", type, i);
    }
    text_add(text, "return mixed(hash, list[hash & 7]);\n}\n");
}

char *random_program(uint64_t first_seed, unsigned count) {
    Generator generator = {0};
    Text *text = &generator.text;
    text_add(text, "#include \"random.cuh\"\n");
    for (generator.seed = first_seed; generator.seed < first_seed + count; generator.seed++) {
        generator.state = generator.seed << 24; // further apart than a function is long
        add_function(&generator, true);
        add_function(&generator, false);
    }
    text_add(text, "\nint main() {\n");
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++)
        text_add(text,
                 "check_function<seed_%" PRIu64 ">(\"seed %" PRIu64 "\", scramble(%" PRIu64 "));\n",
                 seed, seed, seed);
    text_add(text, "return finish();\n}\n");
    return text->items;
}
