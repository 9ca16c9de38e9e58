/*
 * Replays fork, exec, mmap and exit, ties each sample to the mappings that were live at its moment,
 * and writes it to the trace together with whatever will be gone when gensyms runs.
 *
 * Each part calls only later ones: tracker, held_stack, samples, stack, upkeep, scan, confirm,
 * mappings, jit_image, tracker_state, splice.
 */
#pragma once

#include "collect/track/address_space.h"
#include "collect/track/config.h"
#include "collect/track/scan.h"
#include "collect/track/upkeep.h"

struct tracker *tracker_new(const struct tracker_config *config) NEVER_NULL;
void tracker_free(struct tracker *tracker);

/* Takes the next record. Only writing can fail. */
struct error *tracker_add(struct tracker *tracker, const struct record *record) MUST_CHECK;
/* Of the pid's present image, or 0. */
uint64_t tracker_serial_of(const struct tracker *tracker, uint32_t pid);
bool tracker_is_running(const struct tracker *tracker, uint32_t pid);

/*
 * Opens a mapping's file at once, ahead of the record's turn. The result, which may be NULL, goes
 * into the record's `mmap.module`; tracker_add() then takes the reference over.
 */
struct module *tracker_open_early(struct tracker *tracker, const struct record *record);
