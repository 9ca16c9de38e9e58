/* What came of one way of naming one module: encoded layers, or the reason that there are none. */
#pragma once

#include "gensyms/find/search.h"
#include "gensyms/plan/plan.h"

/* Shared by all jobs, and unchanged while they run. */
struct layer_context {
    const struct options *options;
    const struct search *search;
    uint64_t created;
};

/* A zeroed outcome is empty. */
struct outcome {
    struct buffer layers;
    bool is_stored;     /* the store has the module, so `layers` need not */
    size_t stored_size; /* of what was added to it */
    enum syms_problem problem;
    struct buffer problem_text;
    bool surprising;             /* the problem is more than a file that this machine lacks */
    struct string_pool warnings; /* for standard error */
    u32_vector named;            /* the search's named files that were used */
    struct error *error;         /* ends the run */
};

void outcome_free(struct outcome *outcome);
void outcome_warn(struct outcome *outcome, const char *format, ...) PRINTF_LIKE(2, 3);
/* Texts add up, and the first problem stays. */
void outcome_fail(struct outcome *outcome, enum syms_problem problem, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Sets the header of an empty builder. It borrows from the module. */
void outcome_start_layer(const struct layer_context *context, const struct wanted_module *module,
                         struct syms_builder *builder);
/* Encodes the layer, and passes its warnings on. */
void outcome_add_layer(struct outcome *outcome, struct syms_builder *builder);

/* The same for a layer of a whole module, which goes to the store if it can. */
void outcome_keep_layer(const struct layer_context *context, const struct wanted_module *module,
                        struct outcome *outcome, struct syms_builder *builder);
static inline bool outcome_has_names(const struct outcome *outcome)
{
    return outcome->layers.size || outcome->is_stored;
}

bool layer_wants_everything(const struct layer_context *context,
                            const struct wanted_module *module);
bool layer_wants_code(const struct layer_context *context, const struct wanted_module *module);
/* Whether the module was seen on this host, and in this boot of it. */
bool layer_is_from_here(const struct layer_context *context, const struct wanted_module *module);
bool layer_is_from_this_boot(const struct layer_context *context,
                             const struct wanted_module *module);
