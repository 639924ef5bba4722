#include "sim/report/html/findings.h"

#include "sim/base/files.h"
#include "sim/report/html/page.h"

#include <inttypes.h>
#include <string.h>

// The script shows the section whose name comes before the hyphen of an id.
#define FINDING_ID "findings-%zu"
#define MARK_ID "k%" PRIu64 "-f%zup%u"

PageFindings page_findings_begin(const CheckReport *report, bool is_amd) {
    return (PageFindings){.report = report,
                          .style = {.is_amd = is_amd, .in_full = true},
                          .links = allocate(report->findings.count + 1, sizeof(PartyLink[2]))};
}

void page_findings_free(PageFindings *findings) {
    free(findings->links);
}

// Also empties `words`.
static void add_words(Text *out, const char *opening, Text *words) {
    add_element(out, opening, "%s", text_string(words));
    words->count = 0;
}

static bool mark_party(const PageFindings *findings, Text *section, uint64_t launch, size_t index,
                       unsigned side) {
    const Finding *finding = &findings->report->findings.items[index];
    char *id = format_string(MARK_ID, launch, index, side);
    char *link = format_string("a href=\"#" FINDING_ID "\"", index);
    Text note = {0};
    Text words = {0};
    add_finding_title(&words, findings->report, finding);
    add_words(&note, link, &words);
    text_add(&note, " ");
    add_party_action(&words, &finding->parties[side], findings->style);
    add_words(&note, "span", &words);
    bool has_row = annotate_row(section, finding->parties[side].pc, id,
                                finding->is_deliberate ? "deliberate" : "mistake", note.items);
    text_free(&words);
    text_free(&note);
    free(link);
    free(id);
    return has_row;
}

// A note goes directly under its row, so going backwards leaves a row's notes in order.
void mark_findings(PageFindings *findings, Text *section, MarkedLaunch launch) {
    for (size_t index = findings->report->findings.count; index-- > 0;) {
        const Finding *finding = &findings->report->findings.items[index];
        for (unsigned side = finding->party_count; side-- > 0;) {
            const Party *party = &finding->parties[side];
            if (!party->kernel || strcmp(party->kernel, launch.mangled) != 0)
                continue;
            bool has_row = mark_party(findings, section, launch.launch, index, side);
            PartyLink *link = &findings->links[index][side];
            if (!link->launch || party->launch == launch.id)
                *link = (PartyLink){launch.launch, has_row};
        }
    }
}

// The compiler may have been given another path to the file than we were.
static const char *source_line_of(const KernelSources *sources, const Party *party) {
    ARRAY_FOR_EACH(const SourceFile, file, &sources->files) {
        if (party->file && party->line && party->line <= file->lines.count &&
            strcmp(base_name(file->path), base_name(party->file)) == 0)
            return file->lines.items[party->line - 1];
    }
    return NULL;
}

static void add_party(Text *out, const PageFindings *findings, const KernelSources *sources,
                      size_t index, unsigned side) {
    const Party *party = &findings->report->findings.items[index].parties[side];
    PartyLink link = findings->links[index][side];
    Text words = {0};
    text_add(out, "<li>");
    add_party_action(&words, party, findings->style);
    add_words(out, "span", &words);
    if (party->kernel) {
        text_add(out, "<br>");
        add_party_place(&words, party, findings->style);
        add_words(out, "span class=\"about\"", &words);
    }
    if (link.has_row)
        text_add(out, " <a href=\"#" MARK_ID "\">See the instruction.</a>", link.launch, index,
                 side);
    const char *line = source_line_of(sources, party);
    if (line)
        add_element(out, "code", "%s", line + strspn(line, " \t"));
    text_free(&words);
}

static void add_finding(Text *out, const PageFindings *findings, const KernelSources *sources,
                        size_t index) {
    const Finding *finding = &findings->report->findings.items[index];
    Text words = {0};
    text_add(out, "\n<div class=\"finding %s\" id=\"" FINDING_ID "\">",
             finding->is_deliberate ? "deliberate" : "mistake", index);
    add_finding_title(&words, findings->report, finding);
    add_words(out, "b", &words);
    text_add(out, "<ul>");
    for (unsigned side = 0; side < finding->party_count; side++)
        add_party(out, findings, sources, index, side);
    text_add(out, "</ul>");
    add_finding_advice(&words, finding, findings->style);
    add_words(out, "p", &words);
    text_add(out, "</div>");
    text_free(&words);
}

void add_findings_section(Text *out, const PageFindings *findings, const KernelSources *sources) {
    const Findings *all = &findings->report->findings;
    const char *hint = line_number_hint(findings->report, findings->style);
    Text words = {0};
    text_add(out, "<section data-id=\"findings\"><h2>Findings</h2>");
    add_finding_totals(&words, findings->report, findings->style);
    if (hint)
        text_add(&words, " %s", hint);
    add_words(out, "p class=\"about\"", &words);
    for (size_t i = 0; i < all->count; i++) {
        if (!all->items[i].is_deliberate)
            add_finding(out, findings, sources, i);
    }
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].is_deliberate)
            add_finding(out, findings, sources, i);
    }
    text_add(out, "</section>\n");
    text_free(&words);
}

void add_findings_link(Text *out, const CheckReport *report) {
    size_t mistakes = count_mistakes(report);
    text_add(out, "<a href=\"#findings\"><b>Findings</b><span>%s mistake%s</span></a>\n",
             mistakes ? label_count(mistakes).text : "no", plural(mistakes));
}
