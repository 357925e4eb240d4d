/* Puts an API library between the segments of another, as happens in the gaps of the loader itself on older systems. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>

/* The outer library's segments are 4 MiB apart. */
enum {
    GAP_START = 1 << 20,
    GAP_SIZE = 2 << 20,
    FILLER_SIZE = 16 << 10,
    MOST_FILLERS = 1 << 14
};

int main(int count, char **paths)
{
    if (count != 3)
        return 2;
    const struct link_map *outer = dlopen(paths[1], RTLD_NOW);
    uintptr_t gap = outer->l_addr + GAP_START;
    munmap((void *)gap, GAP_SIZE);

    /* Uses up the free places that the kernel prefers. */
    for (int filler = 0; filler < MOST_FILLERS; filler++)
        if ((uintptr_t)mmap(NULL, FILLER_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) - gap < GAP_SIZE)
            break;

    struct link_map *api = dlopen(paths[2], RTLD_NOW);
    puts(api->l_addr - gap < GAP_SIZE ? "in the gap" : "elsewhere");
    return ((int (*)(unsigned))dlsym(api, "cuInit"))(0);
}
