#include "collect/track/mpi_job.h"

#include <inttypes.h>

#include "common/base/input_file.h"
#include "common/base/text.h"

enum {
    ENVIRONMENT_MAX = 2 << 20
};

/* Slurm comes last: inside an allocation, every rank of an mpiexec inherits one SLURM_PROCID. */
static const char *const RANKS[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK",    "PMI_ID",
                                    "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID", NULL};
static const char *const SIZES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                    NULL};
static const char *const SLURM_SIZES[] = {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NPROCS",
                                          NULL};
static const char *const SLURM_RANK[] = {"SLURM_PROCID", NULL};
static const char *const SLURM_STEP[] = {"SLURM_STEP_ID", "SLURM_STEPID", "SLURM_STEP_NUM_TASKS",
                                         NULL};
static const char *const LOCAL_SIZES[] = {"OMPI_COMM_WORLD_LOCAL_SIZE",
                                          "MPI_LOCALNRANKS",
                                          "MV2_COMM_WORLD_LOCAL_SIZE",
                                          "PALS_LOCAL_SIZE",
                                          "SLURM_STEP_TASKS_PER_NODE",
                                          "SLURM_TASKS_PER_NODE",
                                          NULL};
static const char *const NAMES[] = {"PMIX_NAMESPACE", "PMI_KVSNAME", "PMI_JOBID", "PALS_APID",
                                    "SLURM_JOB_ID",   "SLURM_JOBID", NULL};

/* The entry of the first of `names` that has a value. */
static const char *find_entry(char *const *environment, const char *const *names)
{
    for (; *names; names++) {
        size_t length = strlen(*names);
        for (char *const *entry = environment; *entry; entry++)
            if (!strncmp(*entry, *names, length) && (*entry)[length] == '=' && (*entry)[length + 1])
                return *entry;
    }
    return NULL;
}

/* The number that an entry's value starts with, as in Slurm's "30(x2),4", or -1. */
static int32_t number_in(const char *entry)
{
    if (!entry)
        return -1;
    const char *value = strchr(entry, '=') + 1;
    struct bytes digits = {(const uint8_t *)value, strspn(value, "0123456789")};
    uint64_t number;
    return text_parse_decimal(digits, &number) && number <= INT32_MAX ? (int32_t)number : -1;
}

struct mpi_job mpi_job_from(char *const *environment)
{
    struct mpi_job job = {.rank_entry = find_entry(environment, RANKS)};
    job.rank = number_in(job.rank_entry);
    /* The shell of a batch script has rank 0, and is in no step. */
    bool is_script = job.rank == 0 && job.rank_entry == find_entry(environment, SLURM_RANK) &&
                     !find_entry(environment, SLURM_STEP);
    if (job.rank < 0 || is_script)
        return (struct mpi_job){.rank = TRC_NO_RANK};

    int32_t size = number_in(find_entry(environment, SIZES));
    if (size < 0 && number_in(find_entry(environment, SLURM_RANK)) == job.rank)
        size = number_in(find_entry(environment, SLURM_SIZES));
    int32_t local_size = number_in(find_entry(environment, LOCAL_SIZES));
    const char *name = find_entry(environment, NAMES);
    job.size = size > job.rank ? (uint32_t)size : 0;
    job.local_size = local_size > 0 ? (uint32_t)local_size : 0;
    job.name = name ? strchr(name, '=') + 1 : NULL;
    return job;
}

int32_t mpi_job_rank_of(uint32_t pid, const char *own_entry)
{
    AUTO_FREE char *path = must_format("/proc/%" PRIu32 "/environ", pid);
    AUTO_BUFFER struct buffer text = {0};
    if (error_discard(input_read_file(path, ENVIRONMENT_MAX, &text)))
        return TRC_NO_RANK;
    AUTO_VECTOR VECTOR(char *) entries = {0};
    char *start = buffer_text(&text);
    for (char *entry = start; entry < start + text.size; entry += strlen(entry) + 1)
        vector_push(&entries, entry);
    vector_push(&entries, NULL);
    struct mpi_job job = mpi_job_from(entries.items);
    return text_equal(job.rank_entry, own_entry) ? TRC_NO_RANK : job.rank;
}
