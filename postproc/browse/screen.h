/* The terminal, through ncursesw. Nothing else here calls it, and all text is made printable. */
#pragma once

#include "common/base/error.h"
#include "common/module/identity.h"
#include "postproc/render/terminal.h"

/* Beside those of enum style. The kinds of module follow PAINT_MODULE. */
enum paint {
    PAINT_BAR = STYLE_HOT + 1,
    PAINT_MODULE,
    PAINT_CURSOR = 64, /* these two are added to any other */
    PAINT_MARKED = 128,
};

/* Beside characters. */
enum {
    PRESS_NONE = -1,
    PRESS_ESCAPE = 27,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACKSPACE,
    PRESS_RESIZE,
    PRESS_BUTTON,
    PRESS_RELEASE, /* of a quick click, only this may come */
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN,
};

struct press {
    int key;
    int line, column; /* of the mouse */
};

struct screen {
    int lines, columns;
    bool colour, unicode;
    int saved_error; /* standard error, which is silenced meanwhile */
};

bool screen_is_possible(void);
void screen_open(struct screen *screen, enum colour_choice colour);
void screen_close(struct screen *screen);
/* Runs a shell's command on the terminal as it was. */
void screen_lend(struct screen *screen, const char *command);

/* PRESS_NONE when there is nothing to read. */
struct press screen_read(struct screen *screen);

void screen_clear(void);
/* Fills `width` cells. A report's own styles in the text take the place of `paint`'s. Returns the
 * cells of text. */
int screen_put(const struct screen *screen, int line, int column, int width, struct bytes text,
               unsigned paint);
void screen_show(void);
