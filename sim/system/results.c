// Launches end in any order, and are reported in the order that they were submitted.
#include "sim/system/state.h"

// Behind a kernel that runs for very long, results go out as they are rather than fill memory.
enum { MOST_HELD = 4096 };

void results_expect(System *system, Job *job) {
    *(system->first_to_report ? &system->last_to_report->next_to_report
                              : &system->first_to_report) = job_retain(job);
    system->last_to_report = job;
}

static void report(const System *system, const KernelResult *result) {
    if (system->client.on_result)
        system->client.on_result(system->client.context, result);
}

// Takes the job at `*link` off the list, and reports the result that it holds, if any.
static void strike_off(System *system, Job **link) {
    Job *job = *link;
    *link = job->next_to_report;
    if (job->result) {
        report(system, job->result);
        result_free(job->result);
        system->results_held--;
    }
    job_release(job);
}

static void report_all_held(System *system) {
    for (Job **link = &system->first_to_report; *link;) {
        if ((*link)->result) {
            strike_off(system, link);
        } else {
            system->last_to_report = *link;
            link = &(*link)->next_to_report;
        }
    }
}

void results_deliver(System *system, Job *job, const KernelResult *result) {
    if (job != system->first_to_report) {
        job->result = result_copy(result);
        if (++system->results_held > MOST_HELD)
            report_all_held(system);
        return;
    }
    report(system, result);
    do
        strike_off(system, &system->first_to_report);
    while (system->first_to_report && system->first_to_report->result);
}

void results_flush(System *system) {
    while (system->first_to_report)
        strike_off(system, &system->first_to_report);
}
