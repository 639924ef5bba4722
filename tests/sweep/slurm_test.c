// --slurm on a real cluster of one node, which talks over loopback and has a key of its own.
#include "sim/base/files.h"
#include "tests/support/browser.h"
#include "tests/support/kernel.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DAEMONS = 3, MOST_TRIES = 300, PAUSE_US = 100000 };

static unsigned free_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(probe, (struct sockaddr *)&address, size) == 0 &&
            getsockname(probe, (struct sockaddr *)&address, &size) == 0);
    close(probe);
    return ntohs(address.sin_port);
}

static pid_t start_daemon(const char *const *words) {
    fflush(NULL);
    pid_t child = fork();
    if (child)
        return child;
    int log = open(scratch("daemons.log"), O_WRONLY | O_CREAT | O_APPEND, 0644);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    setenv("PATH", formatted("%s:/usr/sbin", getenv("PATH")), true);
    execvp(words[0], (char *const *)words);
    _exit(127);
}

#define START(...) start_daemon((const char *const[]){__VA_ARGS__, NULL})

static const char *output_of(const char *const *words) {
    Finished finished = run_process(words, NULL);
    keep(finished.err);
    return keep(finished.out);
}

#define OUTPUT_OF(...) output_of((const char *const[]){__VA_ARGS__, NULL})

// Slurm listens either everywhere or at the address of the host's name. NULL if that is not
// loopback.
static const char *loopback_address_of(const char *host) {
    struct addrinfo wanted = {.ai_family = AF_INET}, *found;
    if (getaddrinfo(host, NULL, &wanted, &found) != 0)
        return NULL;
    struct in_addr address = ((const struct sockaddr_in *)found->ai_addr)->sin_addr;
    freeaddrinfo(found);
    bool is_loopback = ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return is_loopback ? formatted("%s", inet_ntoa(address)) : NULL;
}

static void write_configuration(const char *folder) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *own = loopback_address_of(host), *address = own ? own : "127.0.0.1";
    host[strcspn(host, ".")] = '\0';
    const char *user = getpwuid(getuid())->pw_name;
    const char *text = formatted(
        "ClusterName=test\nSlurmctldHost=%s(%s)\nSlurmctldPort=%u\nSlurmdPort=%u\n"
        "SlurmUser=%s\nSlurmdUser=%s\n"
        "AuthInfo=socket=@/munge.socket\nStateSaveLocation=@/state\nSlurmdSpoolDir=@/spool\n"
        "SlurmctldPidFile=@/controller.pid\nSlurmdPidFile=@/node.pid\nMailProg=/bin/true\n"
        "ProctrackType=proctrack/pgid\nTaskPlugin=task/none\nMpiDefault=none\n"
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\n"
        "SlurmdParameters=config_overrides\nSchedulerParameters=batch_sched_delay=0\n"
        "MaxArraySize=4\nNodeName=%s NodeAddr=%s CPUs=8\n"
        "PartitionName=usual Nodes=ALL Default=YES\n"
        "PartitionName=closed Nodes=ALL State=DOWN\n%s",
        host, address, free_port(), free_port(), user, user, host, address,
        own ? "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n" : "");
    setenv("SLURM_CONF", write_scratch("slurm.conf", all_replaced(text, "@", folder)), true);
}

static bool start_cluster(pid_t daemons[DAEMONS]) {
    const char *key =
        write_scratch("munge.key", OUTPUT_OF("od", "-An", "-N64", "-tx1", "/dev/urandom"));
    chmod(key, 0600);
    write_configuration(scratch("."));
    daemons[0] = START("munged", "--foreground", "--force", "--key-file", key, "--socket",
                       scratch("munge.socket"), "--pid-file", scratch("munge.pid"), "--seed-file",
                       scratch("munge.seed"));
    for (unsigned i = 0; i < MOST_TRIES && !path_exists(scratch("munge.socket")); i++)
        usleep(PAUSE_US);
    daemons[1] = START("slurmctld", "-D", "-c");
    daemons[2] = START("slurmd", "-D");
    for (unsigned i = 0; i < MOST_TRIES; i++) {
        if (strstr(OUTPUT_OF("sinfo", "--noheader", "--format=%t"), "idle\n"))
            return true;
        usleep(PAUSE_US);
    }
    CHECK_STRING(read_whole(scratch("daemons.log"), NULL), "a node that is idle");
    return false;
}

static void stop_cluster(const pid_t daemons[DAEMONS]) {
    for (size_t i = DAEMONS; i--;) {
        kill(daemons[i], SIGTERM);
        waitpid(daemons[i], NULL, 0);
    }
    unsetenv("SLURM_CONF");
}

static void check_sweeps(const char *study) {
    const char *out = scratch("it's $(here)");
    Finished local = LANESIM("sweep", study, "--out", scratch("local"));
    CHECK_EQUAL(local.status, 1);
    CHECK_REFUSED(LANESIM("sweep", study, "--out", out, "--slurm", "--sbatch=-p absent"),
                  "partition");

    // They wait in the closed partition, and a second command does not submit them again.
    Finished first =
        LANESIM("sweep", study, "--out", out, "--slurm", "--no-wait", "--", "--partition=closed");
    CHECK_EQUAL(first.status, 0);
    CHECK_EQUAL(occurrences(first.err, "an array of 4"), 1);
    CHECK_EQUAL(occurrences(first.err, "an array of 2"), 1);
    CHECK_EQUAL(occurrences(OUTPUT_OF("squeue", "--noheader", "--array", "--format=%P %k"),
                            "closed a study"),
                6);
    OUTPUT_OF("scontrol", "update", "PartitionName=closed", "State=UP");
    Finished second = LANESIM("sweep", study, "--out", out, "--slurm");
    CHECK_EQUAL(second.status, 1);
    CHECK_EQUAL(occurrences(second.err, "Submitted"), 0);
    CHECK_CONTAINS(second.err, "sm.sfu_lanes=8 sm.count=2, on ");
    CHECK_CONTAINS(second.err, "--max-cycles");
    const char *table = formatted("%s/results.csv", out);
    CHECK_STRING(path_exists(table) ? read_whole(table, NULL) : "",
                 read_whole(scratch("local/results.csv"), NULL));
    CHECK_CONTAINS(LANESIM("sweep", study, "--out", out, "--dry-run").out,
                   "4 done already, 2 to run");
    CHECK_CONTAINS(read_whole(scratch("local/results.csv"), NULL), "mine__switches.sum");
    CHECK(!path_exists(scratch("injected")));
}

TEST(slurm_gives_the_table_that_one_machine_does) {
    static const char *const programs[] = {"munged", "slurmctld", "slurmd", "sbatch"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (!have_program(programs[i]))
            return;
    }
    write_scratch("plain.cfg", read_whole("tests/data/plain.cfg", NULL));
    write_scratch("sines.traceg", kernel_text(KERNEL(.warps = {"200* 1 R1 MUFU.SIN 1 R2 0"},
                                                     .threads = 512, .name = "sines")));
    CHECK_EQUAL(LANESIM("plugin", "new", "scheduler", scratch("mine.c")).status, 0);
    const char *study = write_scratch(
        "study.cfg",
        "plugins = [ \"mine.c\" ];\n"
        "gpu = \"plain.cfg\"; traces = [ \"sines.traceg\" ]; sbatch = [ \"--comment=a study\" ];\n"
        "options = [ \"--max-cycles=10000\", \"--kernel=sines|'; touch injected; '|`touch "
        "injected`\" ];\n"
        "vary = ( { key = \"sm.sfu_lanes\"; values = [ 8, 16, 32 ]; }, { key = \"sm.count\"; "
        "values = [ 1, 2 ]; } );");
    pid_t daemons[DAEMONS];
    if (start_cluster(daemons))
        check_sweeps(study);
    stop_cluster(daemons);
}
