#include "tests/support/unit.h"

#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/input_file.h"
#include "common/base/output_file.h"

static int enter_folder(void **state)
{
    *state = must_format("%s/tprof-files.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return !mkdtemp(*state) || chdir(*state);
}

static size_t count_files(bool remove)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector paths = {0};
    assert_ok(input_list_directory(".", "", &arena, &paths));
    for (size_t i = 0; remove && i < paths.count; i++)
        unlink(paths.items[i]);
    return paths.count;
}

static int leave_folder(void **state)
{
    AUTO_FREE char *folder = *state;
    count_files(true);
    return chdir("/") || rmdir(folder);
}

static void save(const char *path, const char *text, bool publish)
{
    AUTO_OUTPUT struct output_file file = {0};
    assert_ok(output_open(path, &file));
    assert_ok(output_write(&file, text, strlen(text)));
    if (publish)
        assert_ok(output_publish(&file, OUTPUT_KEEP_OLD));
}

static void assert_holds(const char *path, const char *text)
{
    AUTO_FREE char *line = input_first_line(path);
    assert_string_equal(line ? line : "(unreadable)", text);
}

TEST(a_file_changes_only_when_published)
{
    save("run", "first", true);
    save("run", "abandoned", false);
    assert_holds("run", "first");
    assert_int_equal(count_files(false), 1);
    save("run", "second", true);
    assert_holds("run", "second");
    assert_holds("run.old", "first");
    struct stat status;
    assert_int_equal(stat("run", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(a_planted_link_is_never_followed)
{
    save("victim", "precious", true);
    assert_int_equal(symlink("victim", "run") | symlink("victim", "run.old"), 0);
    save("run", "first", true);
    save("run", "second", true);
    assert_holds("victim", "precious");
    assert_holds("run.old", "first");
}

TEST(only_regular_files_are_read)
{
    int fd;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_error(input_open_regular("fifo", 0, &fd, NULL), "is a FIFO");
    assert_error(input_open_stream("/dev/zero", &fd), "is a device");
    assert_error(input_open_stream(".", &fd), "is a directory");
    save("long", "0123456789", true);
    AUTO_BUFFER struct buffer contents = {0};
    assert_error(input_read_file("long", 9, &contents), "larger than the limit");
}

TEST(writing_fails_with_its_cause)
{
    AUTO_OUTPUT struct output_file file = {0};
    assert_error(output_open("missing/run", &file), "No such file");
    assert_error(output_open(".", &file), "Is a directory");
    assert_ok(output_open("/dev/full", &file));
    assert_error(output_write(&file, "x", 1), "No space left");
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_file_changes_only_when_published),
        IN_FOLDER(a_planted_link_is_never_followed),
        IN_FOLDER(only_regular_files_are_read),
        IN_FOLDER(writing_fails_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
