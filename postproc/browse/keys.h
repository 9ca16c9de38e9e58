/* The keys and the mouse. */
#pragma once

#include "postproc/browse/browser.h"

void keys_press(struct browser *browser, struct press press);
/* Appends a line for each. */
void keys_describe(struct buffer *text);
