#include "formats/trc/cut.h"

#include <string.h>

static const char *const names[TRC_CUTS] = {
    [TRC_CUT_NONE] = "none",       [TRC_CUT_UNKNOWN] = "unknown",     [TRC_CUT_COPY] = "copy",
    [TRC_CUT_TABLES] = "tables",   [TRC_CUT_GENERATED] = "generated", [TRC_CUT_CHAIN] = "chain",
    [TRC_CUT_SWITCH] = "switch",   [TRC_CUT_FILE] = "file",           [TRC_CUT_DEPTH] = "depth",
    [TRC_CUT_INVALID] = "invalid", [TRC_CUT_REGISTERS] = "registers", [TRC_CUT_BRIEF] = "brief",
};

const char *trc_cut_name(enum trc_cut cut)
{
    return names[cut];
}

enum trc_cut trc_cut_named(const char *name)
{
    for (enum trc_cut cut = TRC_CUT_UNKNOWN; name && cut < TRC_CUTS; cut++)
        if (strcmp(name, names[cut]) == 0)
            return cut;
    return name ? TRC_CUT_UNKNOWN : TRC_CUT_NONE;
}
