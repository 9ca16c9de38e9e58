/* The tree view as text. */
#pragma once

#include "postproc/views/view.h"

view_printer tree_print;
