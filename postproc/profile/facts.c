#include "postproc/profile/facts.h"

#include "common/base/hash.h"
#include "common/base/text.h"

static uint64_t hash_key(uint32_t tid, const char *key)
{
    return hash_bytes(key, strlen(key), tid);
}

void facts_add(struct profile *profile, struct profile_run *run, const struct trc_fact *fact)
{
    uint32_t next = (uint32_t)run->stated.count;
    uint32_t at = map_intern(&run->stated_at, fact->process, hash_key(fact->tid, fact->key), next);
    if (at == next)
        vector_add(&run->stated);
    run->stated.items[at] =
        (struct trc_fact){fact->process, fact->tid, profile_keep_text(profile, fact->key),
                          profile_keep_text(profile, fact->value)};
}

const char *facts_find(const struct profile_run *run, uint64_t process, uint32_t tid,
                       const char *key)
{
    uint32_t at = map_get(&run->stated_at, process, hash_key(tid, key));
    return at == MAP_NONE ? NULL : run->stated.items[at].value;
}

const char *facts_of_process(const struct profile *profile, const struct profile_process *process,
                             const char *key)
{
    uint64_t serial = process->facts.serial;
    return serial ? facts_find(&profile->runs.items[process->run], serial, 0, key) : NULL;
}

const char *facts_of_thread(const struct profile *profile, const struct profile_thread *thread,
                            const char *key)
{
    const struct profile_process *process = &profile->processes.items[thread->process];
    return thread->tid ? facts_find(&profile->runs.items[process->run], process->facts.serial,
                                    thread->tid, key)
                       : NULL;
}

bool facts_number(const char *value, uint64_t *number)
{
    return value && text_parse_decimal(text_bytes(value), number);
}
