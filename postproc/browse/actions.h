/* What the keys do that changes the place. Each takes the key that was pressed. */
#pragma once

#include "postproc/browse/browser.h"

typedef void action(struct browser *browser, int key);

action action_tab, action_open, action_back, action_about_function, action_toggle, action_event,
    action_thread, action_time, action_text, action_command, action_edit, action_live;

void action_choose_time(struct browser *browser, uint64_t from, uint64_t until);
