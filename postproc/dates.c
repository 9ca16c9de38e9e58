#include "postproc/dates.h"

#include <ctype.h>
#include <regex.h>
#include <sys/time.h>
#include <time.h>

#include "common/base/text.h"

#define BLANK "[[:space:]]*"
#define AGE "^" BLANK "([0-9]+(\\.[0-9]+)?)" BLANK "([smhdw])" BLANK "$"
#define DATE                                                                                       \
    "^" BLANK "([0-9]{4})-?([0-9]{2})-?([0-9]{2})"                                                 \
    "([T ]([0-9]{2})(:?([0-9]{2})(:?([0-9]{2})([.,][0-9]+)?)?)?"                                   \
    " ?(Z|[-+]([0-9]{2})(:?([0-9]{2}))?)?)?" BLANK "$"

enum {
    YEAR = 1,
    MONTH,
    DAY,
    TIME,
    HOUR,
    MINUTE = 7,
    SECOND = 9,
    FRACTION,
    ZONE,
    ZONE_HOURS,
    ZONE_MINUTES = 14,
    GROUPS,
    AGE_UNIT = 3,
};

static bool matches(const char *pattern, const char *text, regmatch_t groups[GROUPS])
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0)
        return false;
    bool found = regexec(&compiled, text, GROUPS, groups, 0) == 0;
    regfree(&compiled);
    return found;
}

/* 0 for a group that is absent. */
static int number_at(const char *text, regmatch_t group)
{
    uint64_t number = 0;
    if (group.rm_so >= 0)
        text_parse_decimal((struct bytes){(const uint8_t *)text + group.rm_so,
                                          (size_t)(group.rm_eo - group.rm_so)},
                           &number);
    return (int)number;
}

static double seconds_of_age(const char *text, const regmatch_t *groups)
{
    static const char units[] = "smhdw";
    static const double seconds[] = {1, 60, 3600, 86400, 7 * 86400};
    struct timeval now;
    gettimeofday(&now, NULL);
    const char *unit = strchr(units, tolower((unsigned char)text[groups[AGE_UNIT].rm_so]));
    return (double)now.tv_sec + (double)now.tv_usec / 1e6 -
           strtod(text, NULL) * seconds[unit - units];
}

/* False when the calendar has no such moment. */
static bool seconds_of_date(const char *text, const regmatch_t *groups, double *seconds)
{
    const struct tm typed = {.tm_year = number_at(text, groups[YEAR]) - 1900,
                             .tm_mon = number_at(text, groups[MONTH]) - 1,
                             .tm_mday = number_at(text, groups[DAY]),
                             .tm_hour = number_at(text, groups[HOUR]),
                             .tm_min = number_at(text, groups[MINUTE]),
                             .tm_sec = number_at(text, groups[SECOND]),
                             .tm_isdst = -1};
    struct tm universal = typed, local = typed;
    int hours = number_at(text, groups[ZONE_HOURS]),
        minutes = number_at(text, groups[ZONE_MINUTES]);
    *seconds = (double)timegm(&universal);
    if (groups[ZONE].rm_so < 0)
        *seconds = (double)mktime(&local);
    else
        *seconds -= (text[groups[ZONE].rm_so] == '-' ? -60.0 : 60.0) * (hours * 60 + minutes);
    double scale = 1;
    for (regoff_t at = groups[FRACTION].rm_so + 1; at < groups[FRACTION].rm_eo; at++)
        *seconds += (scale /= 10) * (text[at] - '0');
    return universal.tm_mon == typed.tm_mon && universal.tm_mday == typed.tm_mday &&
           typed.tm_min < 60 && typed.tm_sec <= 60 && hours < 24 && minutes < 60;
}

struct error *dates_parse(const char *option, const char *text, uint64_t *time, bool *is_day)
{
    regmatch_t groups[GROUPS];
    double seconds;
    *is_day = false;
    /* M could be months. */
    if (matches(AGE, text, groups) && text[groups[AGE_UNIT].rm_so] != 'M')
        seconds = seconds_of_age(text, groups);
    else if (!matches(DATE, text, groups))
        return error_usage("%s takes a date such as 2026-03-01 or 2026-03-01T14:30Z, or an age "
                           "such as 90s, 30m, 2h, 7d or 4w; not '%s'",
                           option, text);
    else if (!seconds_of_date(text, groups, &seconds))
        return error_usage("%s: the calendar has no '%s'", option, text);
    else
        *is_day = groups[TIME].rm_so < 0;
    *time = seconds > 1e-6 ? (uint64_t)(seconds * 1e6 + 0.5) : 1;
    return NULL;
}
