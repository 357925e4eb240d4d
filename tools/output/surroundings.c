#include "tools/output/surroundings.h"

#include <inttypes.h>

#include "tools/rules/copies.h"
#include "tools/rules/phrase.h"
#include "tools/support/terminal.h"

static const char *const places[PLACE_COUNT] = {
    [PLACE_NAMED] = "named",
    [PLACE_RPATH] = "RPATH",
    [PLACE_LIBRARY_PATH] = "LD_LIBRARY_PATH",
    [PLACE_RUNPATH] = "RUNPATH",
    [PLACE_CACHE] = "cache",
    [PLACE_SYSTEM] = "system",
    [PLACE_LATE_LIBRARY_PATH] = "added late",
    [PLACE_ELSEWHERE] = "not searched",
};

static json_t *search_json(const struct library_search *search)
{
    json_t *copies = json_array();
    array_each (copy, &search->copies)
        json_array_append_new(copies, json_pack("{so so ss sb sb so so}", "path", json_of_text(copy->path), "target",
                                                json_of_text(copy->target), "place", places[copy->place], "chosen",
                                                copy->flags & FACT_CHOSEN, "provides", copy->flags & FACT_PROVIDES,
                                                "flaw", json_of_text(phrase_flaw(copy)), "newest_version",
                                                json_of_text(copy->newest_version)));
    return json_pack("{so so so so so so}", "name", json_of_text(search->name), "wanted_by",
                     json_of_text(search->wanted_by), "symbol", json_of_text(search->symbol), "version",
                     json_of_text(search->version), "folders",
                     json_of_texts(search->folders.items, search->folders.count), "copies", copies);
}

static json_t *folder_json(const struct icd_folder *folder)
{
    json_t *files = json_array();
    array_each (file, &folder->files)
        json_array_append_new(files, json_pack("{so so si}", "path", json_of_text(file->path), "library",
                                               json_of_text(file->library), "errno", file->error));
    return json_pack("{so sb si so}", "path", json_of_text(folder->path), "read", folder->was_read, "errno",
                     folder->error, "files", files);
}

static json_t *node_json(const struct device_node *node)
{
    return json_pack("{so si so so si}", "path", json_of_text(node->path), "mode", node->mode & 0777, "user",
                     json_of_count(node->user), "group", json_of_count(node->group), "errno", node->error);
}

static void append(json_t *list, const struct process *process, json_t *item)
{
    json_object_set_new(item, "pid", json_of_count(process->pid));
    json_array_append_new(list, item);
}

void surroundings_add_json(json_t *document, const struct model *model)
{
    json_t *searches = json_array(), *folders = json_array(), *nodes = json_array();
    array_each (process, &model->processes) {
        array_each (search, &(*process)->surroundings.searches)
            append(searches, *process, search_json(search));
        array_each (folder, &(*process)->surroundings.icd_folders)
            append(folders, *process, folder_json(folder));
        array_each (node, &(*process)->surroundings.nodes)
            append(nodes, *process, node_json(node));
    }
    json_object_set_new(document, "searches", searches);
    json_object_set_new(document, "icd_folders", folders);
    json_object_set_new(document, "device_nodes", nodes);
}

static const char *remark(const char *text)
{
    return text ? phrase(", %s", text) : "";
}

static const char *error_remark(int error)
{
    return remark(error ? strerror(error) : NULL);
}

static void print_search(FILE *out, const struct library_search *search)
{
    const char *wish = search->symbol ? search->symbol : search->version;
    terminal_line(out, "copies of %s, for %s%s:%s", search->name, file_name_of(search->wanted_by),
                  wish ? phrase(", which wants %s", wish) : "", search->copies.count ? "" : " none");
    array_each (copy, &search->copies)
        terminal_line(out, "  %-6s %s%s (%s%s%s%s)", copy->flags & FACT_CHOSEN ? "chosen" : "", copy->path,
                      strcmp(copy->path, copy->target) != 0 ? phrase(" -> %s", copy->target) : "", places[copy->place],
                      remark(phrase_flaw(copy)), remark(copy->newest_version),
                      copy->flags & FACT_PROVIDES ? ", has it" : "");
}

void surroundings_print(FILE *out, const struct process *process)
{
    const struct surroundings *surroundings = &process->surroundings;
    array_each (search, &surroundings->searches)
        print_search(out, search);
    array_each (folder, &surroundings->icd_folders) {
        terminal_line(out, "ICD folder %s (%s%s):", folder->path,
                      folder->was_read ? "read" : "as found after a failure", error_remark(folder->error));
        array_each (file, &folder->files)
            terminal_line(out, "  %s: %s%s", file_name_of(file->path), file->library ? file->library : "-",
                          error_remark(file->error));
    }
    if (surroundings->has_nodes)
        terminal_line(out, "GPU device nodes:%s", surroundings->nodes.count ? "" : " none");
    array_each (node, &surroundings->nodes)
        terminal_line(out, "  %03o %" PRIu32 ":%" PRIu32 " %s%s", node->mode & 0777, node->user, node->group,
                      node->path, error_remark(node->error));
}
