/* How the writer and the reader of a capture lay out an OpenCL image. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>

/* An image's contents are all of its pixels, read as one region of this extent. */
static inline void capture_image_extent(const cl_image_desc *shape, size_t extent[3])
{
    cl_mem_object_type type = shape->image_type;
    bool has_height =
        type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
    extent[0] = shape->image_width;
    extent[1] = has_height ? shape->image_height : type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? shape->image_array_size : 1;
    extent[2] = type == CL_MEM_OBJECT_IMAGE3D         ? shape->image_depth
                : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? shape->image_array_size
                                                      : 1;
}
