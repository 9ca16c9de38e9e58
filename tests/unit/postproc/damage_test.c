/* Cuts the golden files at every byte, and flips a bit of every byte, under a whole report. */
#include "tests/support/unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "tests/support/reports.h"

/* It needs names, lines, inlines and code, so it reads every kind of block that matters. */
#define REPORT "--view asm -l 0 --format json"

enum {
    TRACE,
    SNAPSHOT
};

static void check(const struct bytes files[2], const char *intact)
{
    AUTO_BUFFER struct buffer report = {0};
    if (error_discard(reports_run(REPORT, files[TRACE], files[SNAPSHOT], &report)))
        return;
    const char *text = buffer_text(&report);
    bool warned = strstr(text, "damaged") || strstr(text, "cut short") || strstr(text, "is empty");
    if (strcmp(text, intact) && !warned)
        fail_msg("the report changed in silence:\n%s", text);
}

static void harm_every_byte(size_t which)
{
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_BUFFER struct buffer snapshot = {0};
    AUTO_BUFFER struct buffer intact = {0};
    assert_ok(input_read_file("tests/golden/v1/run.trc", 1 << 20, &trace));
    assert_ok(input_read_file("tests/golden/v1/run.syms", 1 << 20, &snapshot));
    struct bytes files[2] = {buffer_bytes(&trace), buffer_bytes(&snapshot)};
    assert_ok(reports_run(REPORT, files[TRACE], files[SNAPSHOT], &intact));
    assert_contains(buffer_text(&intact), "\"warnings\": []");

    struct buffer *file = which == TRACE ? &trace : &snapshot;
    for (size_t at = 0; at < file->size; at++) {
        files[which].size = at;
        check(files, buffer_text(&intact));
        files[which].size = file->size;
        file->data[at] ^= 1 << at % 8;
        check(files, buffer_text(&intact));
        file->data[at] ^= 1 << at % 8;
    }
}

TEST(harm_to_a_trace_is_never_silent)
{
    harm_every_byte(TRACE);
}

TEST(harm_to_a_snapshot_is_never_silent)
{
    harm_every_byte(SNAPSHOT);
}

/* Thousands of reports print their warnings. */
static int silence(void **state)
{
    static int saved;
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    *state = &saved;
    saved = dup(STDERR_FILENO);
    return dup2(nowhere, STDERR_FILENO) < 0;
}

static int unsilence(void **state)
{
    AUTO_CLOSE int saved = *(int *)*state;
    return dup2(saved, STDERR_FILENO) < 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(harm_to_a_trace_is_never_silent, silence, unsilence),
        cmocka_unit_test_setup_teardown(harm_to_a_snapshot_is_never_silent, silence, unsilence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
