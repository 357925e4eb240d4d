#include "test/bench/timing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((visibility("default"))) const int clIcdGetPlatformIDsKHR;

static struct {
    timed_batch *batch;
    size_t ways, rounds;
    pthread_barrier_t together;
    double *times[MOST_WAYS], *added[MOST_WAYS];
} run;

double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *run_thread(void *number)
{
    size_t thread = (size_t)number;
    for (size_t at = thread * run.rounds; at < (thread + 1) * run.rounds; at++) {
        /* Forwards and backwards, from each start, so that no way always follows the same other. */
        size_t round = at % run.rounds;
        for (size_t turn = 0; turn < run.ways; turn++) {
            size_t way = (round / 2 + (round % 2 ? run.ways - turn : turn)) % run.ways;
            pthread_barrier_wait(&run.together);
            run.times[way][at] = run.batch(way, thread);
        }
        for (size_t way = 0; way < run.ways; way++)
            run.added[way][at] = run.times[way][at] - run.times[0][at];
    }
    return NULL;
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

void print_medians(timed_batch *batch, size_t ways, size_t threads, size_t rounds)
{
    run.batch = batch, run.ways = ways, run.rounds = rounds;
    pthread_barrier_init(&run.together, NULL, (unsigned)threads);
    for (size_t way = 0; way < ways; way++) {
        run.times[way] = calloc(threads * rounds, sizeof(double));
        run.added[way] = calloc(threads * rounds, sizeof(double));
    }
    pthread_t all[threads];
    for (size_t thread = 0; thread < threads; thread++)
        pthread_create(&all[thread], NULL, run_thread, (void *)thread);
    for (size_t thread = 0; thread < threads; thread++)
        pthread_join(all[thread], NULL);
    for (size_t way = 0; way < ways; way++)
        printf("%.1f %.1f\n", median(run.times[way], threads * rounds), median(run.added[way], threads * rounds));
}
