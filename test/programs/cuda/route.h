/*
 * How a scenario reaches the CUDA driver. The scenarios are built once for each route: linked against libcuda, or
 * with a route_*.c that finds each call at run time.
 */
#pragma once

#include <cuda.h>

/* `name` is the call as documented; `symbol` is what cuda.h turns it into, such as cuMemAlloc_v2. */
void *route_find(const char *name, const char *symbol);

#define STRING_OF(symbol) #symbol
#ifdef ROUTE_LINKED
#define ROUTE(name, symbol) symbol
#else
#define ROUTE(name, symbol) ((__typeof__(symbol) *)route_find(name, STRING_OF(symbol)))
#endif

/* Both print the bare code of a failure, as most programs do. */
CUresult print_failure(const char *name, CUresult result);
void exit_on_failure(const char *name, CUresult result);

#define TRY(call, ...) print_failure(#call, ROUTE(#call, call)(__VA_ARGS__))
#define MUST(call, ...) exit_on_failure(#call, ROUTE(#call, call)(__VA_ARGS__))
