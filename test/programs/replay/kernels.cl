/* A kernel's only way to tell a test something under replay is to fault, so these fault when an input is wrong. */
#define ARGUMENTS                                                                                                      \
    volatile global int *first, global int *again, global int *other, global int *none, int count, local int *scratch
#define REQUIRE(condition)                                                                                             \
    if (!(condition))                                                                                                  \
    *(volatile global int *)16 = 1

kernel void checks_inputs(ARGUMENTS)
{
    REQUIRE(get_work_dim() == 2 && get_global_size(0) == 16 && get_global_size(1) == 4);
    REQUIRE(get_local_size(0) == 4 && get_local_size(1) == 2);
    REQUIRE(get_global_offset(0) == 8 && get_global_offset(1) == 1);
    REQUIRE(first == again && first != other && !none && count == 4096);
    REQUIRE(first[0] == other[count - 1]);
    scratch[15] = count;
}

kernel void needs_data(ARGUMENTS)
{
    int sum = 0;
    for (int index = 0; index < count; index++)
        sum |= first[index] | other[index];
    REQUIRE(sum != 0);
}

kernel void waits_for_data(ARGUMENTS)
{
    while (first[0] == 0)
        ;
}

kernel void always_faults(ARGUMENTS)
{
    REQUIRE(count == 0);
}

kernel void prints(ARGUMENTS)
{
    printf("\033[31mfrom the kernel\n");
}

kernel void checks_shared_memory(global int *start, global int *inside)
{
    REQUIRE(inside - start == 5 && start[0] == start[4095]);
}

kernel void checks_parts(global int *later, global int *earlier)
{
    REQUIRE(later - earlier == 512 && earlier[0] == later[1023]);
}

kernel void checks_image(read_only image2d_t image, sampler_t sampler)
{
    REQUIRE(get_image_width(image) == 32 && get_image_height(image) == 8);
    REQUIRE(get_image_channel_data_type(image) == CLK_SIGNED_INT32);
    REQUIRE(read_imagei(image, sampler, (int2)(40, 40)).x == read_imagei(image, sampler, (int2)(0, 0)).x);
}
