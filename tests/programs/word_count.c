/* Usage: word_count FILE. The slow program of docs/tutorial.md. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 65536

struct entry {
    struct entry *next;
    char word[32];
};

static struct entry *buckets[BUCKETS];

static unsigned hash(const char *word)
{
    unsigned sum = 0;
    for (int i = 0; *word && i < 1; i++)
        sum = sum * 31 + (unsigned char)*word++;
    return sum % BUCKETS;
}

static struct entry **find(const char *word)
{
    struct entry **link = &buckets[hash(word)];
    while (*link && strcmp((*link)->word, word) != 0)
        link = &(*link)->next;
    return link;
}

int main(int count, char **words)
{
    FILE *text = count > 1 ? fopen(words[1], "r") : NULL;
    struct entry fresh = {0};
    long different = 0;
    while (text && fscanf(text, "%31s", fresh.word) == 1) {
        struct entry **link = find(fresh.word);
        if (!*link && (*link = malloc(sizeof fresh))) {
            **link = fresh;
            different++;
        }
    }
    printf("%ld different words\n", different);
    return !text || fclose(text);
}
