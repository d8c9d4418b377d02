// What the kernels add to standard.h.
#include <hwy/highway.h>
