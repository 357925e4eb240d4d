/* The frame of the HTML page: the findings, then a section for each process. */
#include "tools/output/facts.h"
#include "tools/output/html.h"
#include "tools/output/verdict.h"
#include "tools/rules/phrase.h"
#include "tools/support/draft.h"
#include "tools/support/embed.h"
#include "tools/support/text.h"

#define MOST_OPEN_FINDINGS 3
#define MOST_FINDINGS 200
#define MOST_SECTIONS 8

EMBED(page_style, "tools/output/page.css");
EMBED(page_script, "tools/output/page.js");

static void write_head(FILE *out, const char *title)
{
    /* The policy is a second line of defence, and keeps the page off the network whatever it holds. */
    html(out,
         "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
         "script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>cltrace: %s</title>\n",
         title);
    fprintf(out, "<style>\n%s</style></head><body>\n", page_style);
}

static void write_header(FILE *out, const struct model *model, const struct findings *findings)
{
    static const char *const parts[][2] = {{"timeline", "Timeline"},
                                           {"memory", "Memory"},
                                           {"builds", "Builds"},
                                           {"libraries", "Libraries"},
                                           {"environment", "Environment"}};
    html(out, "<nav><div><b>cltrace</b><a href=\"#verdict\">Verdict</a>");
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        html(out, "<a href=\"#%s-1\">%s</a>", parts[index][0], parts[index][1]);
    html(out, "</div></nav>\n<main><h1 id=\"verdict\" class=\"%s\">%s</h1>\n<pre class=\"totals\">",
         findings_count(findings, SEVERITY_ERROR)     ? "error"
         : findings_count(findings, SEVERITY_WARNING) ? "warning"
                                                      : "good",
         verdict_conclusion(findings));
    struct draft totals;
    verdict_print_totals(draft_begin(&totals), model, findings);
    html_lines(out, draft_bytes(&totals));
    draft_end(&totals);
    html(out, "</pre>\n");
}

/* Sets what `backticks` enclose as code. */
static void write_advice(FILE *out, const char *text)
{
    for (const char *opening, *closing; (opening = strchr(text, '`')) && (closing = strchr(opening + 1, '`'));
         text = closing + 1)
        html(out, "%s<code>%s</code>", phrase("%.*s", (int)(opening - text), text),
             phrase("%.*s", (int)(closing - opening - 1), opening + 1));
    html(out, "%s", text);
}

static void write_finding(FILE *out, const struct finding *finding, bool names_process, bool is_open)
{
    const char *severity = severity_name(finding->severity);
    html(out,
         "<details class=\"finding %s\"%s><summary><span class=\"badge %s\">%s</span> <code "
         "class=\"quiet\">%s</code><h2>%s</h2></summary>\n",
         severity, is_open ? " open" : "", severity, severity, cause_id(finding->cause), finding->title);
    struct draft evidence;
    finding_print_evidence(draft_begin(&evidence), finding, names_process);
    struct bytes rest = draft_bytes(&evidence);
    html(out, "<div class=\"evidence\">");
    for (struct bytes line; next_line(&rest, &line);)
        html(out, "<div>%s</div>\n", phrase("%.*s", (int)line.size, line.data) + (line.size < 2 ? 0 : 2));
    html(out, "</div>\n");
    draft_end(&evidence);
    if (finding->fix) {
        html(out, "<p class=\"fix\"><b>Fix:</b> ");
        write_advice(out, finding->fix);
        html(out, "</p>\n");
    }
    html(out, "</details>\n");
}

static void write_fact(void *out, const char *label, const char *value)
{
    html(out, "<tr><th>%s<td class=\"code\">%s\n", label, value);
}

static void write_section(struct page *page, const struct process_history *history, bool is_one_of_many)
{
    const struct process *process = history->process;
    page->section++;
    if (is_one_of_many)
        html(page->out,
             "<details class=\"process\"%s><summary><h2>%s on %s</h2> <span class=\"quiet\">%s</span></summary>\n",
             page->section == 1 ? " open" : "", phrase_process(process), process->host, phrase_ending(process));
    html_activity(page, history);
    html_builds(page, process);
    html_libraries(page, process);
    html(page->out, "<h3 id=\"environment-%u\">Environment</h3><table class=\"facts\">\n", page->section);
    facts_each(process, write_fact, page->out);
    html(page->out, "</table><details><summary>%s</summary><table class=\"facts\">\n",
         phrase_count(process->variables.count, "recorded variable"));
    facts_each_variable(process, write_fact, page->out);
    fputs(is_one_of_many ? "</table></details></details>\n" : "</table></details>\n", page->out);
}

/* The processes of the findings come first, the root cause's before all; then those that made calls; then the rest. */
static void write_sections(struct page *page, const struct history *history)
{
    struct map waiting = {0};
    ARRAY(const struct process *) order = {0};
    array_each (finding, &page->findings->list)
        *array_push(&order) = (*finding)->process;
    for (int has_calls = 1; has_calls >= 0; has_calls--)
        array_each (item, &history->processes) {
            map_put(&waiting, (uintptr_t)item->process, (void *)item);
            if ((item->process->calls > 0) == has_calls)
                *array_push(&order) = item->process;
        }
    array_each (process, &order) {
        const struct process_history *next =
            page->section < MOST_SECTIONS ? map_remove(&waiting, (uintptr_t)*process) : NULL;
        if (next)
            write_section(page, next, history->processes.count > 1);
    }
    if (waiting.count)
        html(page->out, "<p class=\"quiet\">And %s. To see one, make a page from its trace alone.</p>\n",
             phrase_count(waiting.count, "more process"));
    map_free(&waiting);
    array_free(&order);
}

void verdict_html(FILE *out, const struct model *model, const struct findings *findings, const struct history *history)
{
    size_t count = findings->list.count;
    write_head(out, count ? findings->list.items[0]->title : verdict_conclusion(findings));
    write_header(out, model, findings);
    for (size_t index = 0; index < count && index < MOST_FINDINGS; index++)
        write_finding(out, findings->list.items[index], model->processes.count > 1, index < MOST_OPEN_FINDINGS);
    if (count > MOST_FINDINGS)
        html(out, "<p class=\"quiet\">cltrace-report --json has all %zu findings.</p>\n", count);
    write_sections(&(struct page){.out = out, .findings = findings}, history);
    fprintf(out, "</main>\n<script>\n%s</script></body></html>\n", page_script);
}
