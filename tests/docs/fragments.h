/* What the manual's fragments of C use without declaring it. They are compiled, and never linked.
 */
#include <communication.h>

#include <stdbool.h>

extern bool reader, writer;
extern size_t n;
extern long x, y, one, two, ready, values[], first[], second[];
extern long *a, *b, *g, *data, *flag, *remote, *remote_data, *remote_flag;
extern uint64_t *signal, *my_signal;

void use(long value);
double local_residual(void);
void compute_interior(void);

/* Stand-ins, since a build need not have MPI. */
extern const int MPI_COMM_WORLD;
int MPI_Barrier(int communicator);
