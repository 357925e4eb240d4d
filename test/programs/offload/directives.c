/* Usage: directives STEP... Takes each step in turn; those that compute print a sum. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "runtime.h"

enum {
    TERMS = 1000
};

static void sum_with_openacc(void)
{
    int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int term = 0; term < TERMS; term++)
        sum += term;
    printf("sum %d\n", sum);
}

static void sum_in_data_region(void)
{
    int terms[TERMS], sum = 0;
#pragma acc data create(terms)
    {
#pragma acc parallel loop
        for (int term = 0; term < TERMS; term++)
            terms[term] = term;
#pragma acc parallel loop reduction(+ : sum)
        for (int term = 0; term < TERMS; term++)
            sum += terms[term];
    }
    printf("sum %d\n", sum);
}

static void sum_with_target(int on_device)
{
    int sum = 0;
#pragma omp target map(tofrom : sum) if (on_device)
    for (int term = 0; term < TERMS; term++)
        sum += term;
    printf("sum %d\n", sum);
}

static void sum_on_target(void)
{
    sum_with_target(1);
}

static void sum_off_target(void)
{
    sum_with_target(0);
}

static void sum_with_threads(void)
{
    int sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (int term = 0; term < TERMS; term++)
        sum += term;
    printf("sum %d\n", sum);
}

static void count_devices(void)
{
    printf("devices %d %d\n", acc_get_num_devices(acc_device_not_host), omp_get_num_devices());
}

static void choose_host(void)
{
    acc_set_device_type(acc_device_host);
}

static void demand_gpu(void)
{
    acc_init(acc_device_nvidia);
}

static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {
    {"openacc", sum_with_openacc},   {"data", sum_in_data_region},  {"target", sum_on_target},
    {"target-if-0", sum_off_target}, {"threads", sum_with_threads}, {"count", count_devices},
    {"choose-host", choose_host},    {"demand-gpu", demand_gpu},
};

int main(int count, char **words)
{
    for (int word = 1; word < count; word++) {
        size_t step = 0;
        while (strcmp(steps[step].name, words[word]) != 0)
            if (++step == COUNT_OF(steps))
                errx(2, "no step is called %s", words[word]);
        steps[step].take();
    }
    return 0;
}
