/* Loads a module from the kind of stack that its first word names. With a second word, prints what backtrace() sees. */
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/array.h"
#include "base/bytes.h"

#define FRAME __attribute__((noinline)) static
/* Keeps a value alive, and the call before it from becoming a jump. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

typedef void caller(void (*callee)(void));
caller call_with_wild_frame, call_with_endless_frame, call_with_unknown_rule, call_without_table;
extern const char call_without_table_end[];

static int (*load_module)(void **module, const void *image);
static bool prints_backtrace;
static char other_stack[1 << 17];

FRAME void load(void)
{
    void *module, *frames[64];
    load_module(&module, "no image"); /* the place */
    int count = prints_backtrace ? backtrace(frames, COUNT_OF(frames)) : 0;
    for (int i = 1; i < count; i++) {
        Dl_info info;
        struct link_map *map;
        if (dladdr1(frames[i], &info, (void **)&map, RTLD_DL_LINKMAP))
            printf("%s %zu\n", file_name_of(info.dli_fname), (size_t)((uintptr_t)frames[i] - map->l_addr));
    }
}

FRAME void recurse(volatile int depth)
{
    depth ? recurse(depth - 1) : load();
    KEEP(depth);
}

FRAME void deep(void)
{
    recurse(100);
}

FRAME void varying(void)
{
    void *room = alloca((size_t)getpid() % 256 + 1);
    load();
    KEEP(room);
}

/* On x86-64, GCC describes such a frame with expressions. */
FRAME void realigned(void)
{
    _Alignas(128) char aligned[128];
    void *room = alloca((size_t)getpid() % 256 + 1);
    varying();
    KEEP(aligned);
    KEEP(room);
}

static int compare(const void *left, const void *right)
{
    load();
    return left < right;
}

FRAME void callback(void)
{
    int pair[2] = {0};
    qsort(pair, COUNT_OF(pair), sizeof *pair, compare);
}

static void *run_thread(void *argument)
{
    realigned();
    return argument;
}

FRAME void small_thread(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_create(&thread, &attributes, run_thread, NULL);
    pthread_join(thread, NULL);
}

static void handle(int number)
{
    load();
    KEEP(number);
}

FRAME void handler(void)
{
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

FRAME void coroutine(void)
{
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    there.uc_link = &here;
    makecontext(&there, varying, 0);
    swapcontext(&here, &there);
}

FRAME void forked(void)
{
    if (fork() == 0)
        varying();
    else
        wait(NULL);
}

/* The call to it is its caller's last instruction. */
__attribute__((noreturn)) FRAME void load_and_exit(void)
{
    load();
    exit(0);
}

FRAME void never_returning(void)
{
    load_and_exit();
}

static void call_from_generated_code(void (*callee)(void))
{
    size_t size = (size_t)(call_without_table_end - (const char *)call_without_table);
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, (const void *)call_without_table, size);
    mprotect(code, size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + size);
    ((caller *)code)(callee);
}

static const struct {
    const char *name;
    void (*run)(void);
    caller *through;
} scenarios[] = {
    {"plain", load, NULL},
    {"deep", deep, NULL},
    {"realigned", realigned, NULL},
    {"callback", callback, NULL},
    {"small-thread", small_thread, NULL},
    {"handler", handler, NULL},
    {"coroutine", coroutine, NULL},
    {"forked", forked, NULL},
    {"never-returning", never_returning, NULL},
    {"generated", load, call_from_generated_code},
    {"no-table", load, call_without_table},
    {"wild-frame", load, call_with_wild_frame},
    {"endless-frame", load, call_with_endless_frame},
    {"unknown-rule", load, call_with_unknown_rule},
};

int main(int count, char **words)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (count < 2 || !driver)
        return 2;
    load_module = (int (*)(void **, const void *))dlsym(driver, "cuModuleLoadData");
    prints_backtrace = count > 2;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        if (strcmp(words[1], scenarios[i].name) == 0)
            scenarios[i].through ? scenarios[i].through(scenarios[i].run) : scenarios[i].run();
    if (!prints_backtrace)
        puts(dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_NOLOAD) ? "has libgcc_s" : "lacks libgcc_s");
    return 0;
}
