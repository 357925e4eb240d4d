/* Preloaded, it tells each event callback of an error, from a thread of its own as GPU drivers do. */
#include <CL/cl.h>
#include <pthread.h>

struct notice {
    void(CL_CALLBACK *callback)(cl_event, cl_int, void *);
    cl_event event;
    void *user_data;
};

static void *notify(void *context)
{
    const struct notice *notice = context;
    notice->callback(notice->event, CL_OUT_OF_RESOURCES, notice->user_data);
    return NULL;
}

__attribute__((visibility("default"))) cl_int
clSetEventCallback(cl_event event, cl_int type, void(CL_CALLBACK *callback)(cl_event, cl_int, void *), void *user_data)
{
    (void)type;
    pthread_t thread;
    struct notice notice = {callback, event, user_data};
    return pthread_create(&thread, NULL, notify, &notice) || pthread_join(thread, NULL) ? CL_OUT_OF_HOST_MEMORY
                                                                                        : CL_SUCCESS;
}
