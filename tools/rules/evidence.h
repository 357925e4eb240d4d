/* Lines of evidence that several rules give. */
#pragma once

#include "tools/rules/inquiry.h"

/* What the call did and where: "clBuildProgram failed with ... and an empty log (build 1, fit.py:212)". */
void evidence_call(struct finding *finding, const struct incident *incident);

/* What the driver's log callback said during the call. */
void evidence_driver_words(struct finding *finding, const struct process *process, const struct call *call);

/* The first lines of the build's log that are not blank. */
void evidence_log(struct finding *finding, const struct build *build);

/* The build's options or command, if it has any. */
void evidence_options(struct finding *finding, const struct build *build);

/* The place of the #include that a diagnostic is about, and that line. */
struct diagnostic;
void evidence_source_line(struct finding *finding, const struct inquiry *inquiry, const struct build *build,
                          const struct diagnostic *diagnostic);

/* The files that could not be used during the call, apart from those that merely are not there. */
void evidence_file_failures(struct finding *finding, const struct process *process, const struct call *call);

/* The log of the device on which the build failed, else any that says something; "" if none does. Borrowed. */
const char *build_log_text(const struct build *build);
