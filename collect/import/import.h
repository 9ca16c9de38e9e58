/* tcollect --from-perf: replays a perf.data file through the session. docs/perf-import.md has more.
 */
#pragma once

#include "collect/session/session.h"

struct error *import_run(struct session *session) MUST_CHECK;
