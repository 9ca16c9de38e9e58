/*
 * Counts the words of a made-up text and prints the commonest: the program that scripts/demo
 * profiles. Its hash function is poor on purpose, and the profile shows what that costs.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 4096,
    LONGEST_WORD = 8,
    VOCABULARY = 20000,
    WORDS_PER_PAGE = 20000,
    PAGES = 150,
};

struct word {
    struct word *next;
    unsigned long count;
    char text[LONGEST_WORD + 1];
};

static struct word words[VOCABULARY];
static size_t word_count;
static struct word *table[BUCKETS];

static unsigned next_random(unsigned *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

/* Low word numbers are drawn more often, as in a real language. */
__attribute__((noinline)) static void write_page(char *page, unsigned *state)
{
    for (int i = 0; i < WORDS_PER_PAGE; i++) {
        unsigned limit = 1 + next_random(state) % VOCABULARY;
        unsigned spelling = next_random(state) % limit;
        for (unsigned left = 3 + spelling % (LONGEST_WORD - 2); left; left--)
            *page++ = (char)('a' + next_random(&spelling) % 26);
        *page++ = ' ';
    }
    *page = '\0';
}

static unsigned hash_word(const char *text)
{
    unsigned sum = 0;
    while (*text)
        sum += (unsigned char)*text++;
    return sum % BUCKETS;
}

__attribute__((noinline)) static struct word *find_word(const char *text)
{
    struct word **link = &table[hash_word(text)];
    while (*link && strcmp((*link)->text, text) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = &words[word_count++];
        snprintf((*link)->text, sizeof(*link)->text, "%s", text);
    }
    return *link;
}

static int commonest_first(const void *a, const void *b)
{
    const struct word *left = a, *right = b;
    return (left->count < right->count) - (left->count > right->count);
}

int main(void)
{
    static char page[WORDS_PER_PAGE * (LONGEST_WORD + 1) + 1];
    unsigned state = 1;
    for (int i = 0; i < PAGES; i++) {
        write_page(page, &state);
        for (char *text = strtok(page, " "); text; text = strtok(NULL, " "))
            find_word(text)->count++;
    }
    qsort(words, word_count, sizeof *words, commonest_first);
    printf("%zu different words; the commonest is \"%s\", %lu times\n", word_count, words[0].text,
           words[0].count);
    return 0;
}
