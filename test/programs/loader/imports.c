/* The commands that reach the API through the agent's own imports. One kind a build, so that each is tested alone. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "agent.h"

init_function cuInit;
int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,
                   void **);

#if defined(IMPORT_CALL)
#ifdef OLD_VERSION
__asm__(".symver cuInit, cuInit@API_1");
#endif

static void call_import(char **arguments UNUSED)
{
    errno = EDOM;
    cuInit(0);
    if (errno != EDOM)
        puts("errno changed");
}

static void *call_import_in_thread(void *context UNUSED)
{
    call_import(NULL);
    return NULL;
}

static void call_from_thread(char **arguments UNUSED)
{
    pthread_t thread;
    pthread_create(&thread, NULL, call_import_in_thread, NULL);
    pthread_join(thread, NULL);
}

static void launch(char **arguments UNUSED)
{
    cuLaunchKernel((void *)1, 2, 3, 4, 5, 6, 7, 8, (void *)9, NULL, NULL);
}

const struct command import_commands[] = {
    {"import", 0, call_import}, {"import-in-thread", 0, call_from_thread}, {"launch", 0, launch}, {0}};

#elif defined(IMPORT_ADDRESS) || defined(IMPORT_DATA)
#ifdef IMPORT_DATA
static init_function *const pointers[] = {cuInit};
#define POINTER (*(init_function *const volatile *)pointers)
#else
#ifdef WEAK
#pragma weak cuInit
#endif
#define POINTER cuInit
#endif

static void call_import(char **arguments UNUSED)
{
    init_function *volatile pointer = POINTER;
    if (pointer)
        pointer(0);
    else
        puts("absent");
}

static void compare(char **arguments UNUSED)
{
    puts(last_found == POINTER ? "same address" : "different address");
}

const struct command import_commands[] = {{"import", 0, call_import}, {"compare", 0, compare}, {0}};

#else
const struct command import_commands[] = {{0}};
#endif
