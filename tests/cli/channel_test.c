// Results reach lanesim exec however the program treats its descriptors and its processes.
#include "sim/base/files.h"
#include "tests/cli/starting.h"

TEST(a_program_may_close_and_reuse_every_descriptor) {
    if (!have_cuda_tools())
        return;
    CHECK_REPORTS(": >mine; run $APP reuse mine launch 1 reuse mine chdir launch 2", 3);
    CHECK_REPORTS("run sh -c 'exec 3>>mine 4>>mine 5>>mine 6>>mine; $APP launch 2'", 2);
    CHECK_REPORTS("mkdir here; TMPDIR=here run $APP launch 1 chdir launch 1; rmdir here", 2);
    CHECK_REPORTS("lanesim exec --save-trace t.lst -- $APP launch 1 reuse mine fork launch 2\n"
                  "lanesim run t.lst --json result.json",
                  3);
    CHECK_STRING(read_whole(scratch("mine"), NULL), "");
}

TEST(python_can_start_the_program) {
    if (!have_cuda_tools() || !have_program("python3"))
        return;
    CHECK_REPORTS("run python3 -c 'import os, subprocess\n"
                  "subprocess.run([os.environ[\"APP\"], \"launch\", \"2\"], check=True)'",
                  2);
}

TEST(the_channel_is_private) {
    if (have_cuda_tools())
        CHECK_STRING(run_script("run sh -c 'stat -c %a \"$LANESIM_CHANNEL\"'").out, "700\n");
}

TEST(every_process_of_a_program_is_reported) {
    if (!have_cuda_tools())
        return;
    CHECK_REPORTS("run sh -c '$APP launch 1; $APP launch 2'", 3);
    CHECK_REPORTS("run sh -c '(sleep 0.1; $APP launch 2) &'", 2);
    // Together these go round the ring several times.
    Finished finished = run_script("lanesim exec --mode functional -- sh -c 'for i in 1 2 3; do "
                                   "$APP launch 7000 & done; wait'");
    CHECK_EQUAL(finished.status, 0);
    CHECK_CONTAINS(finished.err, "Total: 21,000 kernels, 147,000 warp instructions");
    CHECK_EQUAL(occurrences(finished.err, "several processes"), 1);
    CHECK_REFUSED(
        run_script("lanesim exec --save-trace t.lst -- sh -c '$APP launch 1; $APP launch 1; true'"),
        "only one process");
}

TEST(results_outlive_a_crash) {
    if (!have_cuda_tools())
        return;
    CHECK_REPORTS("ulimit -c 0; run $APP launch 3 abort || test $? = 134", 3);
    CHECK_REPORTS("run $APP launch 3 _exit", 3);
}

TEST(a_run_that_lost_results_fails) {
    static const char *const scripts[] = {"run $APP launch 1 end-in-kernel 0",
                                          "run sh -c '$APP launch 1 end-in-kernel 9; true'",
                                          "lanesim exec --save-trace t.lst -- $APP launch 1 _exit"};
    for (size_t i = 0; i < COUNT_OF(scripts) && have_cuda_tools(); i++) {
        Finished finished = run_script(scripts[i]);
        CHECK_EQUAL(finished.status, 1);
        CHECK_CONTAINS(finished.err, " lost: ");
        CHECK_CONTAINS(finished.err, "increment");
    }
    CHECK(!path_exists(scratch("t.lst")));
}

// `cat` ends only when every process that holds its pipe has.
TEST(a_signal_reaches_every_process) {
    static const char *const rows[][2] = {
        {"TERM", "143\n"}, {"HUP", "129\n"}, {"USR1", "138\n"}, {"KILL", "137\n"}};
    for (size_t i = 0; i < COUNT_OF(rows) && have_cuda_tools(); i++) {
        Finished finished = run_script(
            formatted("mkfifo pipe; env --default-signal lanesim exec -- sh -c "
                      "'sleep 99 & setsid sh -c \"echo; exec sleep 99\"; "
                      "true' >pipe &\nexec <pipe; rm pipe; read; kill -%s $!; timeout 60 cat\n"
                      "wait $! || echo $?",
                      rows[i][0]));
        CHECK_STRING(finished.out, rows[i][1]);
    }
}

TEST(lanesim_says_what_it_is_waiting_for_and_an_interrupt_kills_that) {
    if (!have_cuda_tools())
        return;
    Finished finished =
        run_script("mkfifo pipe; lanesim exec -- sh -c 'trap \"\" TERM; sleep 99 &' 2>pipe &\n"
                   "exec <pipe; read line; echo $line; kill $!; timeout 60 cat; wait $!");
    CHECK_CONTAINS(finished.out, "(sleep); Ctrl-C kills that");
    CHECK_EQUAL(finished.status, 143);
}

// The disassembler waits until its progress has been seen.
TEST(a_terminal_shows_the_progress_of_disassembly) {
    if (!have_cuda_tools() || !have_program("python3"))
        return;
    write_scratch(
        "progress.py",
        "import os, pty\n"
        "child, terminal = pty.fork()\n"
        "if not child:\n"
        "    os.execvp('lanesim', ['lanesim', 'exec', '--', os.environ['APP'], 'launch', '1'])\n"
        "seen = b''\n"
        "while b'Disassembling module 1 of 1' not in seen:\n"
        "    seen += os.read(terminal, 100)\n"
        "open('seen', 'w').close()\n"
        "while b'Kernel 1' not in seen:\n"
        "    seen += os.read(terminal, 100)\n"
        "print('shown')\n"
        "os.waitpid(child, 0)\n");
    write_scratch("nvdisasm",
                  "#!/bin/sh\n"
                  "case $* in *-version*) ;; *) until [ -e seen ]; do sleep 0.1; done;; esac\n"
                  "PATH=$REAL_TOOLS:$PATH:/usr/local/cuda/bin exec nvdisasm \"$@\"\n");
    CHECK_STRING(run_script("chmod +x nvdisasm; REAL_TOOLS=$LANESIM_TOOLS LANESIM_TOOLS=$PWD "
                            "XDG_CACHE_HOME=$PWD/cache timeout 60 python3 progress.py")
                     .out,
                 "shown\n");
}

// Each disassembler waits for the other, so one at a time would never end.
TEST(modules_are_disassembled_side_by_side) {
    if (!have_cuda_tools())
        return;
    write_scratch("first.cu", "__global__ void increment_1() {}\n"
                              "void launch_second();\n"
                              "int main() { increment_1<<<1, 1>>>(); launch_second(); }\n");
    write_scratch("second.cu", "__global__ void increment_2() { __nanosleep(1); }\n"
                               "void launch_second() { increment_2<<<1, 1>>>(); }\n");
    write_scratch("nvdisasm", "#!/bin/sh\n"
                              "case $* in *-version*) ;; *)\n"
                              "    : >started.$$\n"
                              "    until [ $(ls started.* | wc -l) = 2 ]; do sleep 0.1; done;;\n"
                              "esac\n"
                              "PATH=$REAL_TOOLS:$PATH:/usr/local/cuda/bin exec nvdisasm \"$@\"\n");
    CHECK_REPORTS("chmod +x nvdisasm; REAL_TOOLS=$LANESIM_TOOLS LANESIM_TOOLS=$PWD:$LANESIM_TOOLS "
                  "XDG_CACHE_HOME=$PWD/cache timeout 60 lanesim exec --threads 2 "
                  "--json result.json --compile-flags second.cu -- first.cu",
                  2);
}

TEST(the_program_has_the_terminal) {
    if (!have_cuda_tools() || !have_program("python3"))
        return;
    write_scratch(
        "terminal.py",
        "import os, pty\n"
        "child, terminal = pty.fork()\n"
        "if not child:\n"
        "    os.execvp('env', ['env', '--default-signal', 'lanesim', 'exec', '--', 'sh',\n"
        "                      '-c', 'read x; echo got $x; read x'])\n"
        "os.write(terminal, b'word\\n')\n"
        "seen = b''\n"
        "while b'got word' not in seen:\n"
        "    seen += os.read(terminal, 100)\n"
        "os.write(terminal, b'\\x03')\n"
        "print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))\n");
    CHECK_STRING(run_script("timeout 60 python3 terminal.py").out, "130\n");
}
