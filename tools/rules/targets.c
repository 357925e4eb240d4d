#include "tools/rules/targets.h"

#include "tools/rules/phrase.h"

static bool nvidia_code_runs_on(const struct image_member *member, unsigned architecture)
{
    if (!member->architecture || !architecture)
        return true;
    if (member->variant == 'a')
        return member->architecture == architecture;
    /* Machine code, and PTX for one family, stay within a major version. Plain PTX runs on anything later. */
    bool stays_in_family = member->kind == IMAGE_CUBIN || member->variant == 'f';
    return member->architecture <= architecture && (!stays_in_family || member->architecture / 10 == architecture / 10);
}

/* "gfx10-3-generic" serves gfx103x; "gfx11-generic" serves gfx11xx. */
static bool generic_target_covers(const char *generic, const char *processor)
{
    size_t left = 2;
    for (; !starts_with(generic, "-generic"); generic++) {
        if (*generic == '-')
            left = 1;
        else if (*generic != *processor++)
            return false;
    }
    return strcspn(processor, ":") == left;
}

/* A feature that the code leaves out may be either way; one that it names must not be the opposite on the device. */
static bool features_agree(const char *code, const char *device)
{
    for (const char *feature = strchr(code, ':'); feature; feature = strchr(feature + 1, ':')) {
        int length = (int)strcspn(feature + 1, ":");
        if (strstr(device, phrase("%.*s%c", length, feature, feature[length] == '+' ? '-' : '+')))
            return false;
    }
    return true;
}

static bool amd_code_runs_on(const char *code, const char *device)
{
    if (!starts_with(code, "gfx") || !device || !starts_with(device, "gfx"))
        return true;
    size_t length = strcspn(code, ":");
    bool is_same_processor = length == strcspn(device, ":") && strncmp(code, device, length) == 0;
    return (strstr(code, "-generic") ? generic_target_covers(code, device) : is_same_processor) &&
           features_agree(code, device);
}

bool member_runs_on(const struct image_member *member, const struct device *device)
{
    if (device->api == API_HIP)
        return amd_code_runs_on(member->target, device->target);
    return nvidia_code_runs_on(member, device->architecture);
}

const struct image_member *image_member_for(const struct image *image, enum image_kind kind,
                                            const struct device *device)
{
    array_each (member, &image->targets)
        if (member->kind == kind && (!device || member_runs_on(member, device)))
            return member;
    return NULL;
}
