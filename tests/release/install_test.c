// make install, and what it installs.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"
#include "tests/support/table.h"

// Its output, if it succeeds.
static const char *shell(const char *script) {
    Finished finished =
        run_process((const char *const[]){"bash", "-euc", script, "bash", scratch(""), NULL}, NULL);
    keep(finished.err);
    CHECK_STRING(finished.status ? formatted("%s: %s", script, finished.err) : "", "");
    return keep(finished.out);
}

static const char *make(const char *words) {
    return shell(formatted("make -s -o all -o Makefile BUILD='%s' %s",
                           (char *)keep(path_beside(lanesim_path(), ".")), words));
}

TEST(an_installed_tree_can_be_moved_and_leaves_nothing_when_uninstalled) {
    make("install DESTDIR=\"$1\"stage PREFIX=/opt/sim");
    shell("cd \"$1\"; mv stage/opt/sim 'new place'");
    const char *there = "cd \"$1\"; PREFIX=$PWD/'new place'; PATH=$PREFIX/bin:$PATH; "
                        "samples=$PREFIX/share/lanesim/traces;";
    CHECK_CONTAINS(
        shell(formatted(
            "%s lanesim run \"$samples/gemm_wgmma.lst\" --gpu \"$samples/../configs/h200.cfg\"",
            there)),
        "gemm_wgmma");
    CHECK_CONTAINS(shell(formatted("%s lanesim lab waves", there)), "mi300a");
    CHECK_CONTAINS(shell(formatted("%s lanesim doctor", there)), "new place/lib/lanesim");
    CHECK_STRING(shell(formatted("%s ls \"$PREFIX/lib\" | xargs", there)),
                 "lanesim liblanesim.so liblanesim.so.0 pkgconfig\n");
    CHECK_CONTAINS(read_whole(scratch("new place/share/man/man1/lanesim.1"), NULL),
                   "\\-\\-timeline\\-sms");
    if (have_cuda_tools())
        CHECK_CONTAINS(
            shell(formatted(
                "%s lanesim exec -- '%s' 2>&1", there,
                (char *)keep(realpath(compiled_from("traces/labs/streams.cu", hopper), NULL)))),
            "12 kernels");
    CHECK_CONTAINS(
        shell(formatted("%s lanesim exec -- python3 -c 'import lanesim; print(lanesim)'", there)),
        "new place/");
    if (have_cublas())
        CHECK_CONTAINS(
            shell(formatted("%s lanesim exec --mode functional -- '%s' 64 64 64 2>&1", there,
                            (char *)keep(realpath(cublas_program("linear"), NULL)))),
            "lanesim_gemm");
    CHECK_CONTAINS(
        shell(formatted("%s echo 'int main(void) {}' >empty.c; touch libcudart_static.a; "
                        "cc -shared empty.c -o libcudart.so; lanesim build -- cc empty.c "
                        "-Wl,--no-as-needed -L. -lcudart_static; readelf -d a.out",
                        there)),
        "libcudart.so");
    shell("cd \"$1\"; mv 'new place' moved");
    CHECK_CONTAINS(shell("export PKG_CONFIG_PATH=$1moved/lib/pkgconfig LD_LIBRARY_PATH=$1moved/lib;"
                         "cc docs/example.c -o \"$1example\" $(pkg-config --cflags --libs "
                         "lanesim); \"$1example\" traces/saxpy"),
                   "33 SMs: saxpy");
    CHECK_STRING(
        shell("nm -D --defined-only \"$1moved/lib/liblanesim.so\" | grep -vi ' lanesim_' || true"),
        "");
    make("uninstall PREFIX=\"$1\"moved");
    CHECK_STRING(shell("find \"$1moved\" ! -type d"), "");
}

TEST(bash_completes_commands_options_and_values) {
    static const char *const rows[][2] = {
        {"mo", "model"},
        {"trace ''", "info check dump lanes convert capture"},
        {"run x --time", "--timeline --timeline-cycles --timeline-sms"},
        {"run --gpu b", "b200 b300"},
        {"exec --mode a", "analytic"},
        {"lab co", "coalescing"},
        {"model gemm --dtype bf", "bf16 bf16x9"},
        {"run --set l2.si", "l2.size="},
        {"exec -- app --g", ""},
        {"run tr", ""}};
    write_scratch("completion", LANESIM("help", "completion").out);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        CHECK_STRING(
            shell(formatted(
                "set +e; . \"$1completion\"; COMP_WORDS=(lanesim %s); "
                "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lanesim; echo \"${COMPREPLY[*]}\"",
                rows[i][0])),
            formatted("%s\n", rows[i][1]));
}

TEST(the_doctor_says_how_to_get_what_is_missing) {
    const char *out = shell(
        formatted("mkdir \"$1bin\"; install /bin/true \"$1bin/sbatch\"; PATH=$1bin '%s' doctor",
                  lanesim_path()));
    CHECK_CONTAINS(out, formatted("found    %s", scratch("bin/sbatch")));
    CHECK_CONTAINS(out, "dot           missing");
    CHECK_CONTAINS(out, "apt-get install graphviz");
}

TEST(the_build_refuses_an_include_that_breaks_the_layers) {
    CHECK_CONTAINS(shell("mkdir -p \"$1\"{.ci,docs,isa,sim/mem}; cp .ci/includes \"$1.ci\"; cp "
                         "docs/architecture.md \"$1docs\"; cd \"$1\";"
                         "echo '#include \"sim/base/text.h\"' >sim/mem/l3.c; .ci/includes;"
                         "echo '#include \"sim/core/sm.h\"' >>sim/mem/l3.c; ! .ci/includes 2>&1"),
                   "mem may not include core");
}

// The kind, a change to what `plugin new` writes, a trace, values of its parameter, and a counter.
static const char *const edited_policies[][6] = {
    {"scheduler", "s/lanesim_oldest/lanesim_youngest/", "reduction", "run", "1, 64", "switches"},
    {"placement", "s/\\[sm\\] < fewest/[sm] + 1 < fewest/", "transpose", "limit", "2, 64", "waits"},
    {"prefetch", "s/(i + 1)/(i + 2)/", "transpose", "degree", "0, 4", "triggers"},
    {"bypass", "s/warp >= /warp < /", "transpose", "warps", "0, 64", "bypassed"},
    {"replacement", "s/PERIOD\\] == 0/PERIOD] == 1/", "transpose", "period", "1, 2", "victims"},
    {"dram", "s/uint32_t i = 1/uint32_t i = 2/", "transpose", "window", "1, 16", "reordered"},
    {"reconvergence", "s/->pc < /->pc > /", "mandelbrot", "quorum", "1, 32", "splits"},
    {"pages", "s/: page->near/: 0/", "transpose", "spread", "0, 1", "placed"},
    {"observer", "s/active) <= /active) > /", "reduction", "lanes", "0, 32", "sparse"}};

TEST(an_installed_tree_takes_each_kind_of_plug_in_from_new_to_a_sweep) {
    make("install DESTDIR= PREFIX=\"$1\"installed");
    for (size_t i = 0; i < COUNT_OF(edited_policies); i++) {
        const char *const *row = edited_policies[i];
        shell(formatted(
            "cd \"$1\"; PATH=$PWD/installed/bin:$PATH; mkdir %s; cd %s;"
            "lanesim plugin new %s idea.c; cp idea.c new; sed -i '%s' idea.c;"
            "if cmp -s new idea.c; then exit 1; fi;"
            "echo 'plugins = [ \"idea.c\" ]; set = [ \"sm.count=2\", \"l2.size=160KiB\" ];"
            "traces = [ \"../installed/share/lanesim/traces/%s.lst\" ];"
            "vary = ( { key = \"idea.%s\"; values = [ %s ]; } );' >study.cfg;"
            "lanesim sweep study.cfg --out out",
            row[0], row[0], row[0], row[1], row[2], row[3], row[4]));
        json_t *rows = read_table(scratch(formatted("%s/out/results.csv", row[0])), "point");
        size_t kernels = json_array_size(rows) / 2;
        bool differ = false, counts = false;
        for (size_t k = 0; k < kernels; k++) {
            const json_t *a = json_array_get(rows, k), *b = json_array_get(rows, kernels + k);
            const char *counter = formatted("idea__%s.sum", row[5]);
            counts |= number_in_row(a, counter) + number_in_row(b, counter) > 0;
            differ |= number_in_row(a, counter) != number_in_row(b, counter) ||
                      number_in_row(a, "cycles") != number_in_row(b, "cycles");
        }
        CHECK_STRING(differ && counts ? "" : row[0], "");
        json_decref(rows);
    }
}
