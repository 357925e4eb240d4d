#include <stdlib.h>

#include "test/programs/opencl_api/scenarios.h"

static cl_int poll_often(cl_event event)
{
    cl_int status;
    for (int i = 0; i < 100; i++)
        CALL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

/* The driver is likely to give these events the same handle. */
void polls(void)
{
    for (int i = 0; i < 20; i++) {
        cl_event event = MAKE(clCreateUserEvent, context);
        printf("%d ", poll_often(event));
        CALL(clSetUserEventStatus, event, CL_COMPLETE);
        printf("%d\n", poll_often(event));
        CALL(clReleaseEvent, event);
    }
}

void failed_event(void)
{
    cl_event event = MAKE(clCreateUserEvent, context);
    CALL(clSetUserEventStatus, event, CL_OUT_OF_RESOURCES);
    printf("%d\n", poll_often(event));
    exit(1);
}

static void CL_CALLBACK print_status(cl_event event, cl_int status, void *label)
{
    (void)event;
    printf("%s %d\n", (const char *)label, status);
}

static void CL_CALLBACK print_label(cl_event event, cl_int status, void *label)
{
    (void)event, (void)status;
    puts(label);
}

void callbacks(void)
{
    cl_event event = MAKE(clCreateUserEvent, context);
    CALL(clSetUserEventStatus, event, CL_COMPLETE);
    CALL(clSetEventCallback, event, CL_COMPLETE, print_status, "first");
    CALL(clSetEventCallback, event, CL_COMPLETE, print_label, "second");
    CALL(clSetEventCallback, event, CL_COMPLETE, print_status, "third");
}
