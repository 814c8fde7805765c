/* rocSHMEM's spelling of Communication's calls, for sources that hipcc or nvcc compiles.
 *
 * It is all in headers. A call that fails, in a kernel too, ends the job with a line that names the
 * call and the cause. */
#ifndef COMMUNICATION_ROCSHMEM_HPP
#define COMMUNICATION_ROCSHMEM_HPP

#ifndef __CUDACC__
#include <hip/hip_runtime.h>
#endif
/* Programs count on this header for MPI's declarations. The C++ bindings would need a library. */
#if __has_include(<mpi.h>)
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>
#endif

#include <communication/device.h>

#include <cstddef>
#include <cstdint>

/* Messages name the program's call, which each function below has in `call`. */
#pragma push_macro("COMM_DETAIL_SITE")
#undef COMM_DETAIL_SITE
#define COMM_DETAIL_SITE call, 0

#include "detail/atomics.hpp"
#include "detail/attributes.hpp"
#include "detail/collectives.hpp"
#include "detail/copies.hpp"
#include "detail/job.hpp"
#include "detail/teams.hpp"
#include "detail/waits.hpp"

#pragma pop_macro("COMM_DETAIL_SITE")

#endif
