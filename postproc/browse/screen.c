#include "postproc/browse/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

/* term.h makes macros of these. */
#undef lines
#undef columns

#include "common/base/text.h"

#define ESCAPE_DELAY_MS 30

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

static const struct {
    short ink, ground;
    attr_t with_colour, without;
} paints[] = {
    [STYLE_PLAIN] = {-1, -1},
    [STYLE_HEADING] = {-1, -1, A_BOLD, A_BOLD},
    [STYLE_FAINT] = {-1, -1, A_DIM},
    [STYLE_WARM] = {COLOR_YELLOW, -1},
    [STYLE_HOT] = {COLOR_RED, -1, A_BOLD, A_BOLD},
    [PAINT_BAR] = {COLOR_WHITE, COLOR_BLUE, .without = A_REVERSE},
    [PAINT_MODULE + MODULE_UNKNOWN] = {COLOR_BLACK, COLOR_WHITE},
    [PAINT_MODULE + MODULE_USER] = {COLOR_BLACK, COLOR_YELLOW},
    [PAINT_MODULE + MODULE_SHARED] = {COLOR_BLACK, COLOR_CYAN},
    [PAINT_MODULE + MODULE_KERNEL] = {COLOR_BLACK, COLOR_MAGENTA},
    [PAINT_MODULE + MODULE_KMOD] = {COLOR_BLACK, COLOR_MAGENTA},
    [PAINT_MODULE + MODULE_GENERATED] = {COLOR_BLACK, COLOR_GREEN},
    [PAINT_MODULE + MODULE_INTERPRETED] = {COLOR_BLACK, COLOR_GREEN},
};

bool screen_is_possible(void)
{
    int problem;
    if (setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return false;
    bool can_move = cursor_address;
    del_curterm(cur_term);
    return can_move;
}

static void restore(void)
{
    if (!isendwin())
        endwin();
}

static void restore_and_die(int number)
{
    restore(); // NOLINT(bugprone-signal-handler,cert-sig30-c): the program is lost anyway
    raise(number);
}

static void silence_errors(void)
{
    AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDERR_FILENO);
}

void screen_open(struct screen *screen, enum colour_choice colour)
{
    setlocale(LC_CTYPE, "");
    initscr();
    atexit(restore);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i],
                  &(struct sigaction){.sa_handler = restore_and_die,
                                      .sa_flags = SA_RESETHAND | SA_NODEFER},
                  NULL);
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON1_CLICKED | BUTTON4_PRESSED |
                  BUTTON5_PRESSED,
              NULL);
    mouseinterval(0);
    *screen = (struct screen){
        LINES, COLS, has_colors() && terminal_detect(colour, 0, STDOUT_FILENO).colour,
        text_equal(nl_langinfo(CODESET), "UTF-8"), fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    silence_errors();
    if (!screen->colour)
        return;
    start_color();
    use_default_colors();
    for (size_t i = 1; i < COUNT_OF(paints); i++)
        init_pair((short)i, paints[i].ink, paints[i].ground);
}

void screen_close(struct screen *screen)
{
    restore();
    dup2(screen->saved_error, STDERR_FILENO);
    memory_close_at(&screen->saved_error);
}

void screen_lend(struct screen *screen, const char *command)
{
    sigset_t none, held;
    sigemptyset(&none);
    endwin();
    dup2(screen->saved_error, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &none, &held);
    int status = system(command); // NOLINT(cert-env33-c): $EDITOR is a shell's command
    (void)status;
    sigprocmask(SIG_SETMASK, &held, NULL);
    silence_errors();
    refresh();
}

static struct press read_mouse(void)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return (struct press){PRESS_RESIZE};
    return (struct press){event.bstate & BUTTON4_PRESSED   ? PRESS_WHEEL_UP
                          : event.bstate & BUTTON5_PRESSED ? PRESS_WHEEL_DOWN
                          : event.bstate & BUTTON1_PRESSED ? PRESS_BUTTON
                                                           : PRESS_RELEASE,
                          event.y, event.x};
}

struct press screen_read(struct screen *screen)
{
    static const int keys[][2] = {
        {KEY_UP, PRESS_UP},       {KEY_DOWN, PRESS_DOWN},     {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT}, {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},   {KEY_END, PRESS_END},       {KEY_BACKSPACE, PRESS_BACKSPACE},
        {KEY_ENTER, '\n'}};
    wint_t key;
    int kind = get_wch(&key);
    screen->lines = LINES;
    screen->columns = COLS;
    if (kind != KEY_CODE_YES)
        return (struct press){kind == ERR                  ? PRESS_NONE
                              : key == '\b' || key == 0x7f ? PRESS_BACKSPACE
                                                           : (int)key};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if ((int)key == keys[i][0])
            return (struct press){keys[i][1]};
    return key == KEY_MOUSE ? read_mouse() : (struct press){PRESS_RESIZE};
}

void screen_clear(void)
{
    erase();
}

static void use(const struct screen *screen, unsigned paint)
{
    unsigned base = paint & (PAINT_CURSOR - 1);
    attr_t extra =
        (paint & PAINT_CURSOR ? A_REVERSE : 0) | (paint & PAINT_MARKED ? A_UNDERLINE : 0);
    attr_set(screen->colour ? paints[base].with_colour | extra : paints[base].without ^ extra,
             screen->colour ? (short)base : 0, NULL);
}

/* The length of the style's sequence that the text starts with, or 0. */
static size_t take_style(struct bytes text, unsigned *style)
{
    for (unsigned each = STYLE_PLAIN; each <= STYLE_HOT; each++) {
        const char *sequence = terminal_style(&(struct terminal){.colour = true}, each);
        if (text.size >= strlen(sequence) && !memcmp(text.data, sequence, strlen(sequence))) {
            *style = each;
            return strlen(sequence);
        }
    }
    return 0;
}

int screen_put(const struct screen *screen, int line, int column, int width, struct bytes text,
               unsigned paint)
{
    int used = 0;
    if (move(line, column) == ERR)
        return 0;
    use(screen, paint);
    for (size_t at = 0, size; at < text.size; at += size) {
        struct bytes rest = {text.data + at, text.size - at};
        unsigned style;
        uint32_t code = 0;
        if (*rest.data == PRESS_ESCAPE && (size = take_style(rest, &style))) {
            use(screen, style == STYLE_PLAIN || paint & PAINT_CURSOR
                            ? paint
                            : (paint & PAINT_MARKED) | style);
            continue;
        }
        size = text_decode_utf8((const char *)rest.data, rest.size, &code);
        int cells = size && (code < 0x80 || screen->unicode) ? wcwidth((wchar_t)code) : -1;
        wchar_t letter = cells < 0 || !code ? L'?' : (wchar_t)code;
        size = MAX_OF(size, 1);
        if (used + abs(cells) > width)
            break;
        used += abs(cells);
        addnwstr(&letter, 1);
    }
    use(screen, paint);
    for (int i = used; i < width; i++)
        addch(' ');
    return used;
}

void screen_show(void)
{
    refresh();
}
