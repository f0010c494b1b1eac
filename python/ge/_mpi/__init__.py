"""The collectives on MPI. Only `launch` can be imported without `mpi4py`."""
