#include "output_files.h"

static const struct {
    enum output output;
    const char *file, *hint;
} files[] = {
    {OUTPUT_SUMMARY, "summary.txt", ""},
    {OUTPUT_OTF2, "traces.otf2", " (Vampir)"},
    {OUTPUT_HTML, "report.html", ""},
    {OUTPUT_PROFILE, "profile.json", ""},
    {OUTPUT_CHROME, "trace.json", " (Perfetto)"},
    {OUTPUT_CSV, "constructs.csv", ""},
    {OUTPUT_FOLDED, "stacks.folded", ""},
};

const char *output_file(enum output output)
{
    size_t index = 0;
    while (files[index].output != output)
        index++;
    return files[index].file;
}

void page_add_outputs(struct page *page, unsigned written)
{
    const char *separator = ":";
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (written & files[i].output) {
            page_add(page, STYLE_PLAIN, "%s %s%s", separator, files[i].file, files[i].hint);
            separator = ",";
        }
}
