/* The tree view as text. */
#pragma once

#include "postproc/views/view.h"

/* A column that a front end may add, for the rows whose children it has taken out. */
#define TREE_FOLDED "folded"

view_printer tree_print;
